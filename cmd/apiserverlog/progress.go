package main

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/input"
)

const (
	progressDelay    = 500 * time.Millisecond
	progressInterval = 200 * time.Millisecond
	clearLine        = "\r\x1b[K"
)

// showProgress keeps a line on the terminal up to date, once reading has taken a while.
func showProgress(terminal io.Writer, files []input.File, read *atomic.Int64) (stop func()) {
	var total int64
	for _, file := range files {
		if total += file.Size; !file.Regular {
			total = 0
			break
		}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-done:
				if wait != progressDelay {
					fmt.Fprint(terminal, clearLine)
				}
				return
			case <-time.After(wait):
				fmt.Fprint(terminal, clearLine+progressLine(read.Load(), total)+"\r")
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

func progressLine(read, total int64) string {
	if total == 0 {
		return fmt.Sprintf("read %.0f MB", float64(read)/1e6)
	}
	return fmt.Sprintf("read %.0f of %.0f MB (%d%%)", float64(read)/1e6, float64(total)/1e6, min(100*read/total, 100))
}
