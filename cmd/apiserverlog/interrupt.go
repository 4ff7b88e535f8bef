package main

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
)

const (
	interruptedNotice = "Reading was interrupted, so this covers only what had been read by then."
	// sameInterrupt is the time within which two signals count as one. `timeout` signals a program and then its process group.
	sameInterrupt = 100 * time.Millisecond
	// signalExitBase plus a signal's number is the exit code by which shells report that signal.
	signalExitBase = 128
)

// interruption makes Ctrl-C end a command's inputs, so that the command finishes with what it has read.
type interruption struct {
	signals  chan os.Signal
	released chan struct{}
	// stop closes the inputs' Stop. It may be called more than once.
	stop        func()
	wasSignaled atomic.Bool
}

// stopOnInterrupt makes the source's inputs end at the first SIGINT or SIGTERM. A second one ends the program at once.
// The caller must call release.
func stopOnInterrupt(source pipeline.Source) *interruption {
	stopped := make(chan struct{})
	for i := range source.Inputs {
		source.Inputs[i].Stop = stopped
	}
	in := &interruption{
		signals:  make(chan os.Signal, 2),
		released: make(chan struct{}),
		stop:     sync.OnceFunc(func() { close(stopped) }),
	}
	signal.Notify(in.signals, os.Interrupt, syscall.SIGTERM)
	go in.watch()
	return in
}

func (in *interruption) watch() {
	var first time.Time
	for {
		select {
		case <-in.released:
			return
		case received := <-in.signals:
			if first.IsZero() {
				first = time.Now()
				in.wasSignaled.Store(true)
				in.stop()
			} else if time.Since(first) > sameInterrupt {
				number, _ := received.(syscall.Signal)
				os.Exit(signalExitBase + int(number))
			}
		}
	}
}

// happened reports whether a signal has come. Ask as soon as the reading is over.
func (in *interruption) happened() bool { return in.wasSignaled.Load() }

// release gives the signals their usual effect again.
func (in *interruption) release() {
	signal.Stop(in.signals)
	close(in.released)
}
