package send

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/grpc"
)

const (
	maxTries        = 5
	firstRetryDelay = 250 * time.Millisecond
	maxRetryDelay   = 30 * time.Second
)

// request is an export request of either signal.
type request interface {
	MarshalProto() ([]byte, error)
	MarshalJSON() ([]byte, error)
}

// response is an export response of either signal.
type response interface {
	UnmarshalProto([]byte) error
	UnmarshalJSON([]byte) error
}

// retryableError is a failure after which OTLP says to send the request again.
type retryableError struct {
	error
	// after is how long to wait at least, or 0 if the server did not say.
	after time.Duration
}

// channel carries one signal. It has conn for gRPC or client for HTTP, and never both.
type channel struct {
	settings
	signal string
	conn   *grpc.ClientConn
	client *http.Client
}

func openChannel(signal, endpoint, protocol string) (*channel, error) {
	s, err := readSettings(signal, endpoint, protocol)
	if err != nil {
		return nil, err
	}
	c := &channel{settings: s, signal: signal}
	if s.protocol != protocolGRPC {
		c.client = newHTTPClient(s)
		return c, nil
	}
	c.conn, err = newGRPCConn(s)
	return c, err
}

func (c *channel) close() {
	if c.conn != nil {
		// Every request has had its answer, so an error here loses nothing.
		_ = c.conn.Close()
	} else {
		c.client.CloseIdleConnections()
	}
}

// send sends a request, and sends it again after a retryable error, with a delay that doubles.
// Over HTTP it posts request and fills response. Over gRPC, call does both.
func (c *channel) send(ctx context.Context, request request, response response, call grpcCall) error {
	backoff := firstRetryDelay
	for try := 1; ; try++ {
		err := c.sendOnce(ctx, request, response, call)
		if err == nil {
			return nil
		}
		retryable, isRetryable := errors.AsType[retryableError](err)
		if !isRetryable || try == maxTries {
			return fmt.Errorf("sending %s to %s over %s: %w", c.signal, c.url.Host, c.protocol, err)
		}
		delay := min(max(retryable.after, backoff), maxRetryDelay)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay):
		}
		backoff *= 2
	}
}

func (c *channel) sendOnce(ctx context.Context, request request, response response, call grpcCall) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if c.conn != nil {
		return c.callGRPC(ctx, call)
	}
	return c.post(ctx, request, response)
}

// rejection returns the error for a partial success, or nil if the backend rejected nothing.
func (c *channel) rejection(count int64, reason string) error {
	if count == 0 {
		return nil
	}
	return fmt.Errorf("sending %s to %s: the backend rejected %d of them: %s", c.signal, c.url.Host, count, reason)
}
