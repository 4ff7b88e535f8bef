// Package send sends batches to an OTLP backend and waits for its answer.
//
// The Collector's exporters only log a partial refusal, and the SDK's take no
// pdata; a command must turn every refusal into its exit status.
package send

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
)

const (
	// maxRequestBytes stays below the 4 MiB that gRPC servers accept by default.
	maxRequestBytes = 3 << 20
	tries           = 5
	firstRetry      = 250 * time.Millisecond
	longestRetry    = 30 * time.Second
)

// Sender sends both signals to one endpoint.
type Sender struct{ logs, traces *channel }

// New prepares to send. protocol may be "", and the environment's variables fill in the rest.
func New(endpoint, protocol string) (*Sender, error) {
	logs, err := openChannel("logs", endpoint, protocol)
	if err != nil {
		return nil, err
	}
	traces, err := openChannel("traces", endpoint, protocol)
	if err != nil {
		logs.close()
		return nil, err
	}
	return &Sender{logs, traces}, nil
}

// Close drops the connections.
func (s *Sender) Close() {
	s.logs.close()
	s.traces.close()
}

// Logs sends records, in several requests if they are large. It may change logs.
func (s *Sender) Logs(ctx context.Context, logs plog.Logs) error {
	if n := logs.LogRecordCount(); n == 0 {
		return nil
	} else if n > 1 && (&plog.ProtoMarshaler{}).LogsSize(logs) > maxRequestBytes {
		second := plog.NewLogs()
		logs.CopyTo(second)
		keepRecords(logs, 0, n/2)
		keepRecords(second, n/2, n)
		if err := s.Logs(ctx, logs); err != nil {
			return err
		}
		return s.Logs(ctx, second)
	}
	request, response := plogotlp.NewExportRequestFromLogs(logs), plogotlp.NewExportResponse()
	err := s.logs.send(ctx, request, response, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		response, err = plogotlp.NewGRPCClient(conn).Export(ctx, request)
		return err
	})
	if err != nil {
		return err
	}
	return s.logs.rejection(response.PartialSuccess().RejectedLogRecords(), response.PartialSuccess().ErrorMessage())
}

// Traces sends spans, in several requests if they are large. It may change traces.
func (s *Sender) Traces(ctx context.Context, traces ptrace.Traces) error {
	if n := traces.SpanCount(); n == 0 {
		return nil
	} else if n > 1 && (&ptrace.ProtoMarshaler{}).TracesSize(traces) > maxRequestBytes {
		second := ptrace.NewTraces()
		traces.CopyTo(second)
		keepSpans(traces, 0, n/2)
		keepSpans(second, n/2, n)
		if err := s.Traces(ctx, traces); err != nil {
			return err
		}
		return s.Traces(ctx, second)
	}
	request, response := ptraceotlp.NewExportRequestFromTraces(traces), ptraceotlp.NewExportResponse()
	err := s.traces.send(ctx, request, response, func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		response, err = ptraceotlp.NewGRPCClient(conn).Export(ctx, request)
		return err
	})
	if err != nil {
		return err
	}
	return s.traces.rejection(response.PartialSuccess().RejectedSpans(), response.PartialSuccess().ErrorMessage())
}

// transient is a refusal that OTLP says to retry.
type transient struct {
	error
	after time.Duration // as the server asked, or 0
}

// ErrUnsupported says that the backend does not take a signal at all.
var ErrUnsupported = errors.New("the backend does not take this signal")

func (c *channel) send(ctx context.Context, request request, response response, call grpcCall) error {
	for try := 1; ; try++ {
		err := c.sendOnce(ctx, request, response, call)
		if err == nil {
			return nil
		}
		refusal, retry := errors.AsType[transient](err)
		if !retry || try == tries {
			return fmt.Errorf("sending %s to %s over %s: %w", c.signal, c.url.Host, c.protocol, err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(refusal.after, firstRetry<<(try-1)), longestRetry)):
		}
	}
}

func (c *channel) rejection(count int64, reason string) error {
	if count == 0 {
		return nil
	}
	return fmt.Errorf("sending %s to %s: the backend rejected %d of them: %s", c.signal, c.url.Host, count, reason)
}

func keepRecords(logs plog.Logs, from, to int) {
	i := -1
	logs.ResourceLogs().RemoveIf(func(resource plog.ResourceLogs) bool {
		resource.ScopeLogs().RemoveIf(func(scope plog.ScopeLogs) bool {
			scope.LogRecords().RemoveIf(func(plog.LogRecord) bool { i++; return i < from || i >= to })
			return scope.LogRecords().Len() == 0
		})
		return resource.ScopeLogs().Len() == 0
	})
}

func keepSpans(traces ptrace.Traces, from, to int) {
	i := -1
	traces.ResourceSpans().RemoveIf(func(resource ptrace.ResourceSpans) bool {
		resource.ScopeSpans().RemoveIf(func(scope ptrace.ScopeSpans) bool {
			scope.Spans().RemoveIf(func(ptrace.Span) bool { i++; return i < from || i >= to })
			return scope.Spans().Len() == 0
		})
		return resource.ScopeSpans().Len() == 0
	})
}
