package send

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const (
	maxTries        = 5
	firstRetryDelay = 250 * time.Millisecond
	// retryJitter is the share by which a delay varies, so that clients do not all come back at once.
	retryJitter = 0.2
	// maxRetryDelay is the longest wait that a backend may ask for.
	maxRetryDelay = 5 * time.Minute
	// noticeableDelay is the wait from which a silent command would seem to hang.
	noticeableDelay = 5 * time.Second
)

// retryableError is a failure after which OTLP says to send the request again.
type retryableError struct {
	error
	// after is how long to wait at least, or 0 if the server did not say.
	after time.Duration
}

// retry calls try again after a retryable error, with a delay that doubles or that the backend asks for.
func (c *channel) retry(ctx context.Context, try func() error) error {
	delays := backoff.ExponentialBackOff{
		InitialInterval:     firstRetryDelay,
		RandomizationFactor: retryJitter,
		Multiplier:          2,
		MaxInterval:         maxRetryDelay,
	}
	delays.Reset()
	for tries := 1; ; tries++ {
		err := try()
		retryable, isRetryable := errors.AsType[retryableError](err)
		switch {
		case !isRetryable:
			return err
		case ctx.Err() != nil:
			// The caller's own cancellation looks like a failure that can be retried.
			return ctx.Err()
		case tries == maxTries:
			return fmt.Errorf("gave up after %d tries: %w", tries, err)
		case retryable.after > maxRetryDelay:
			return fmt.Errorf("the backend asks for a wait of %s, which is too long: %w", retryable.after.Round(time.Second), err)
		}

		delay := max(retryable.after, delays.NextBackOff())
		if delay >= noticeableDelay {
			c.notify(fmt.Sprintf("waiting %s to send the %s again, as the backend asks: %v", delay.Round(time.Second), c.signal, err))
		}
		err = c.wait(ctx, delay)
		if err != nil {
			return err
		}
	}
}

// sleep returns after a delay, or with an error as soon as ctx ends.
func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(delay):
		return nil
	}
}
