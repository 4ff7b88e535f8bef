package otlp

import (
	"context"
	"io"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// JSONLines writes each batch as a line of OTLP/JSON, as the file exporter does.
type JSONLines struct{ Out io.Writer }

// Logs writes a batch of records.
func (j JSONLines) Logs(_ context.Context, logs plog.Logs) error {
	document, err := (&plog.JSONMarshaler{}).MarshalLogs(logs)
	if err != nil {
		return err
	}
	return j.writeLine(document)
}

// Traces writes a batch of spans, unless it is empty.
func (j JSONLines) Traces(_ context.Context, traces ptrace.Traces) error {
	if traces.SpanCount() == 0 {
		return nil
	}
	document, err := (&ptrace.JSONMarshaler{}).MarshalTraces(traces)
	if err != nil {
		return err
	}
	return j.writeLine(document)
}

func (j JSONLines) writeLine(document []byte) error {
	_, err := j.Out.Write(append(document, '\n'))
	return err
}
