package apiserverspansconnector

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/request/etcdcall"
)

const (
	// maxInterval is how often, at least, the held spans are looked at and refused ones are sent again.
	maxInterval = time.Second
	// The traces pipeline is tried this often at shutdown, with this pause between.
	shutdownTries = 20
	shutdownPause = 250 * time.Millisecond
)

// errBacklog makes the receiver keep a batch, and so stop reading, until the traces pipeline takes spans again.
var errBacklog = errors.New("too many spans are waiting for the traces pipeline")

// sendFunc hands spans to the traces pipeline. Without an error, accepted is false only if they were refused for good.
type sendFunc func(context.Context, ptrace.Traces) (accepted bool, err error)

// join holds the spans that wait for other logs, and sends them when their time has come.
type join struct {
	send     sendFunc
	interval time.Duration
	// maxUnsent bounds the spans that are ready but have not been accepted.
	maxUnsent int

	// mutex guards the next three, and is never held while the traces pipeline is called.
	mutex       sync.Mutex
	joiner      *span.Joiner
	unsent      []ptrace.Traces
	unsentSpans int

	// One goroutine sends the held spans. Closing stop ends it after what it is sending, and cancel interrupts that.
	wake    chan struct{}
	stop    chan struct{}
	cancel  context.CancelFunc
	stopped chan struct{}
}

func newJoin(options span.Options, cfg JoinConfig, send sendFunc) *join {
	settings := etcdcall.Settings{Wait: cfg.Wait, MaxWait: max(cfg.Wait, cfg.MaxWait), MaxHeld: cfg.MaxHeld}
	return &join{
		send:      send,
		interval:  min(max(cfg.Wait/4, time.Millisecond), maxInterval),
		maxUnsent: cfg.MaxHeld,
		joiner:    span.NewJoiner(options, settings),
		wake:      make(chan struct{}, 1),
	}
}

// add takes a batch. Taking it again, after a refusal by any consumer, changes nothing.
func (j *join) add(reading *span.Reading) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.unsentSpans > j.maxUnsent {
		return errBacklog
	}
	j.joiner.Add(reading, time.Now())
	j.takeReady()
	if len(j.unsent) > 0 {
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
	return nil
}

// markSent lets etcd's spans go under spans that the traces pipeline has accepted.
func (j *join) markSent(roots []span.Root) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.joiner.MarkSent(roots)
}

// takeReady needs the mutex.
func (j *join) takeReady() {
	for _, traces := range j.joiner.Ready() {
		j.unsent = append(j.unsent, traces)
		j.unsentSpans += traces.SpanCount()
	}
}

// release lets a function make spans ready, and queues them.
func (j *join) release(makeReady func()) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	makeReady()
	j.takeReady()
}

func (j *join) start() {
	ctx, cancel := context.WithCancel(context.Background())
	j.cancel = cancel
	j.stop = make(chan struct{})
	j.stopped = make(chan struct{})
	go j.run(ctx)
}

func (j *join) run(ctx context.Context) {
	defer close(j.stopped)
	ticker := time.NewTicker(j.interval)
	defer ticker.Stop()
	wake := j.wake
	for {
		select {
		case <-j.stop:
			return
		case <-wake:
		case <-ticker.C:
			j.expire()
		}
		wake = j.wake
		if j.sendUnsent(ctx) != nil {
			// The spans stay queued, and the pipeline is left alone until the next tick.
			wake = nil
		}
	}
}

// expire does nothing while batches are turned away, because the requests that the held calls wait for may be among them.
func (j *join) expire() {
	j.release(func() {
		if j.unsentSpans <= j.maxUnsent {
			j.joiner.Expire(time.Now())
		}
	})
}

// sendUnsent sends the queue in order, until it is empty or a batch is refused for now. One goroutine may call it at a time.
func (j *join) sendUnsent(ctx context.Context) error {
	for {
		traces, found := j.firstUnsent()
		if !found {
			return nil
		}
		// The next consumer owns what it is given, even if it then refuses it.
		copied := ptrace.NewTraces()
		traces.CopyTo(copied)
		accepted, err := j.send(ctx, copied)
		if err != nil {
			return err
		}
		if accepted {
			j.markSent(span.RootsOf(traces))
		}
		j.dropFirstUnsent()
	}
}

func (j *join) firstUnsent() (ptrace.Traces, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if len(j.unsent) == 0 {
		return ptrace.Traces{}, false
	}
	return j.unsent[0], true
}

func (j *join) dropFirstUnsent() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.unsentSpans -= j.unsent[0].SpanCount()
	j.unsent[0] = ptrace.Traces{}
	j.unsent = j.unsent[1:]
}

// shutdown sends all that is held. It returns how many spans the traces pipeline would not take.
func (j *join) shutdown(ctx context.Context) (lost int, err error) {
	j.stopSending(ctx)
	j.release(j.joiner.FlushBlocks)
	err = j.sendWithRetries(ctx)
	j.release(j.joiner.FlushCalls)
	if err == nil {
		err = j.sendWithRetries(ctx)
	}
	if err != nil {
		return j.unsentSpans, fmt.Errorf("sending %d held spans: %w", j.unsentSpans, err)
	}
	return 0, nil
}

// stopSending gives a send that is under way time to end, so that its spans are not sent twice.
func (j *join) stopSending(ctx context.Context) {
	if j.cancel == nil {
		return
	}
	close(j.stop)
	select {
	case <-j.stopped:
	case <-ctx.Done():
	case <-time.After(shutdownTries * shutdownPause):
	}
	j.cancel()
	<-j.stopped
	j.cancel = nil
}

// sendWithRetries gives the pipeline its chance even if ctx has ended, and waits for no longer than the tries take.
func (j *join) sendWithRetries(ctx context.Context) error {
	sendCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*shutdownTries*shutdownPause)
	defer cancel()
	err := j.sendUnsent(sendCtx)
	for try := 1; try < shutdownTries && err != nil; try++ {
		select {
		case <-ctx.Done():
			return err
		case <-time.After(shutdownPause):
		}
		err = j.sendUnsent(sendCtx)
	}
	return err
}
