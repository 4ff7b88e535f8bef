package apiserverlogprocessor

import (
	"context"
	"fmt"
	"runtime/debug"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"
)

// flushGuard stands between the Joiner and the next consumer. A sender's batch passes straight through it.
// A flush is the processor's own call, so the guard keeps it from crashing the Collector or stalling shutdown.
type flushGuard struct{ consumer.Logs }

// flushKey is the key of the flushMode in the context of a flush.
type flushKey struct{}

type flushMode struct {
	// dropCause, if set, is why the entries are to be dropped without another try.
	dropCause error
}

// asFlush returns the context for a flush that offers its entries to the pipeline.
func asFlush(ctx context.Context) context.Context {
	return context.WithValue(ctx, flushKey{}, flushMode{})
}

// asDrop returns the context for a flush that is refused for good, so that the Joiner drops and counts its entries.
func asDrop(ctx context.Context, cause error) context.Context {
	return context.WithValue(ctx, flushKey{}, flushMode{dropCause: cause})
}

func (g flushGuard) ConsumeLogs(ctx context.Context, logs plog.Logs) error {
	mode, isFlush := ctx.Value(flushKey{}).(flushMode)
	switch {
	case !isFlush:
		return g.Logs.ConsumeLogs(ctx, logs)
	case mode.dropCause != nil:
		return consumererror.NewPermanent(mode.dropCause)
	case ctx.Err() != nil:
		return ctx.Err()
	}

	// A later processor of this type must not take the batch for a flush of its own.
	ctx = context.WithValue(ctx, flushKey{}, nil)
	// Some consumers block without looking at their context, so the call has a goroutine that can be left behind.
	answer := make(chan error, 1)
	go func() { answer <- g.consumeAndRecover(ctx, logs) }()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// consumeAndRecover turns a panic into a permanent error, because the same entries would cause it again.
func (g flushGuard) consumeAndRecover(ctx context.Context, logs plog.Logs) (err error) {
	defer func() {
		value := recover()
		if value != nil {
			err = consumererror.NewPermanent(fmt.Errorf("the pipeline panicked: %v\n%s", value, debug.Stack()))
		}
	}()
	return g.Logs.ConsumeLogs(ctx, logs)
}
