// Package send sends batches to an OTLP backend and waits for its answer.
//
// A command must turn every refusal into its exit status. The Collector's exporters
// only log a partial refusal, and the SDK's exporters do not take pdata, so neither will do.
package send

import (
	"context"
	"errors"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
)

// ErrUnsupported says that nothing at the endpoint serves a signal. The answer does not tell which of the two causes it has.
var ErrUnsupported = errors.New("the endpoint is wrong, or the backend does not take this signal")

// Sender sends both signals to one endpoint. One goroutine may use it at a time.
type Sender struct{ logs, traces *channel }

// New prepares to send, without connecting yet. protocol may be "".
// The other settings come from the OTEL_EXPORTER_OTLP_ variables.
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
	return &Sender{logs: logs, traces: traces}, nil
}

// OnNotice sets the function that is told of the backend's warnings and of long waits.
// A message can hold the backend's own text.
func (s *Sender) OnNotice(notify func(message string)) {
	s.logs.notify = notify
	s.traces.notify = notify
}

// Close drops the connections.
func (s *Sender) Close() {
	s.logs.close()
	s.traces.close()
}

// Logs sends records, in several requests if they are large. It may change logs.
func (s *Sender) Logs(ctx context.Context, logs plog.Logs) error {
	count := logs.LogRecordCount()
	if count == 0 {
		return nil
	}
	var sizer plog.ProtoMarshaler
	if count > 1 && sizer.LogsSize(logs) > maxRequestBytes {
		secondHalf := splitLogs(logs)
		if err := s.Logs(ctx, logs); err != nil {
			return err
		}
		return s.Logs(ctx, secondHalf)
	}

	request := plogotlp.NewExportRequestFromLogs(logs)
	response := plogotlp.NewExportResponse()
	export := func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		response, err = plogotlp.NewGRPCClient(conn).Export(ctx, request)
		return err
	}
	if err := s.logs.send(ctx, request, response, export); err != nil {
		return err
	}
	partial := response.PartialSuccess()
	return s.logs.partialSuccess(partial.RejectedLogRecords(), partial.ErrorMessage())
}

// Traces sends spans, in several requests if they are large. It may change traces.
func (s *Sender) Traces(ctx context.Context, traces ptrace.Traces) error {
	count := traces.SpanCount()
	if count == 0 {
		return nil
	}
	var sizer ptrace.ProtoMarshaler
	if count > 1 && sizer.TracesSize(traces) > maxRequestBytes {
		secondHalf := splitTraces(traces)
		if err := s.Traces(ctx, traces); err != nil {
			return err
		}
		return s.Traces(ctx, secondHalf)
	}

	request := ptraceotlp.NewExportRequestFromTraces(traces)
	response := ptraceotlp.NewExportResponse()
	export := func(ctx context.Context, conn *grpc.ClientConn) (err error) {
		response, err = ptraceotlp.NewGRPCClient(conn).Export(ctx, request)
		return err
	}
	if err := s.traces.send(ctx, request, response, export); err != nil {
		return err
	}
	partial := response.PartialSuccess()
	return s.traces.partialSuccess(partial.RejectedSpans(), partial.ErrorMessage())
}
