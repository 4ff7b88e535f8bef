package send

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"google.golang.org/grpc"
)

// maxWarnings bounds the different warnings that are shown for a signal.
const maxWarnings = 10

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

// channel carries one signal. It has conn for gRPC or client for HTTP, and never both.
type channel struct {
	settings
	signal string
	conn   *grpc.ClientConn
	client *http.Client

	// notify tells the user of something that is not a failure.
	notify func(message string)
	// wait passes the time between two tries.
	wait func(context.Context, time.Duration) error
	// hasDelivered says that the backend has taken a request of this signal.
	hasDelivered bool
	// warnings are those of the backend that the user has been told of.
	warnings []string
}

func openChannel(signal, endpoint, protocol string) (*channel, error) {
	s, err := readSettings(signal, endpoint, protocol)
	if err != nil {
		return nil, err
	}
	c := &channel{settings: s, signal: signal, notify: func(string) {}, wait: sleep}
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

// send sends a request until the backend takes it, or there is no point in trying again.
// Over HTTP it posts request and fills response. Over gRPC, call does both.
func (c *channel) send(ctx context.Context, request request, response response, call grpcCall) error {
	err := c.retry(ctx, func() error { return c.sendOnce(ctx, request, response, call) })
	if err != nil {
		return fmt.Errorf("sending %s to %s over %s: %w", c.signal, c.url.Host, c.protocol, err)
	}
	c.hasDelivered = true
	return nil
}

func (c *channel) sendOnce(ctx context.Context, request request, response response, call grpcCall) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if c.conn != nil {
		return c.callGRPC(ctx, call)
	}
	return c.post(ctx, request, response)
}

// notFound returns the error for an answer that says that nothing serves this signal. A backend that has taken
// the signal before does support it, and a user who was told otherwise would leave that signal out for nothing.
func (c *channel) notFound(err error) error {
	if c.hasDelivered {
		return fmt.Errorf("the backend took earlier requests, but no longer does: %w", err)
	}
	return fmt.Errorf("%w: %w", ErrUnsupported, err)
}

// partialSuccess returns an error if the backend rejected anything. If it did not, its message is a warning.
func (c *channel) partialSuccess(rejected int64, message string) error {
	if rejected != 0 {
		return fmt.Errorf("sending %s to %s: the backend rejected %d of them: %s", c.signal, c.url.Host, rejected, message)
	}
	if message != "" {
		c.warnOnce(message)
	}
	return nil
}

// warnOnce passes on a warning of the backend, which may repeat it for every request.
func (c *channel) warnOnce(message string) {
	if len(c.warnings) > maxWarnings || slices.Contains(c.warnings, message) {
		return
	}
	c.warnings = append(c.warnings, message)
	if len(c.warnings) > maxWarnings {
		c.notify(fmt.Sprintf("the backend has more warnings about the %s, which are not shown", c.signal))
		return
	}
	c.notify(fmt.Sprintf("the backend took the %s with a warning: %s", c.signal, message))
}
