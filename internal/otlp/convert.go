// Package otlp writes saved logs as OTLP. The packages below it hold the names, the
// records, the spans, the sending, and the one reading back.
package otlp

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// Batch is some records of one input, in order, and their spans.
type Batch struct {
	Logs   plog.Logs
	Traces ptrace.Traces
}

// Convert reads saved logs, and calls consume with each batch in turn until that fails.
func Convert(ctx context.Context, source pipeline.Source, options record.Options, consume func(Batch) error) (pipeline.Summary, error) {
	return pipeline.Map(ctx, source, func(batch *pipeline.Batch) Batch { return write(batch, options) }, consume)
}

func write(batch *pipeline.Batch, options record.Options) Batch {
	logs := plog.NewLogs()
	observed := time.Now()
	records := record.Writer{Options: options, Stats: batch.Stats}
	spans := span.NewWriter(span.Options{FromAudit: true, FromHTTPLog: !batch.HasAuditLog, MinDuration: request.Slow})
	for _, group := range batch.Groups {
		resource, scope := record.AddSource(logs, batch.Path, group.Origin)
		record.MarkParsed(resource.Resource(), scope)
		spans.SetResource(resource)
		scope.LogRecords().EnsureCapacity(len(group.Entries))
		for i := range group.Entries {
			e := &group.Entries[i]
			records.Write(record.AddEntry(scope.LogRecords(), e.Raw, observed), &e.Parsed, e.Part)
			if e.Part != nil {
				spans.Write(e.Part)
			}
		}
	}
	batch.Stats = records.Stats
	return Batch{Logs: logs, Traces: spans.Traces()}
}
