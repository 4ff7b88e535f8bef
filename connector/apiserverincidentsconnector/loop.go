package apiserverincidentsconnector

import (
	"context"
	"sync"
	"time"
)

// loop calls a function at intervals, on a goroutine of its own.
type loop struct {
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func (l *loop) start(interval time.Duration, work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel = cancel
	l.running.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				work(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
}

// stop cancels the call that is under way, and waits for it. It does nothing if the loop was never started.
func (l *loop) stop() {
	if l.cancel != nil {
		l.cancel()
	}
	l.running.Wait()
}
