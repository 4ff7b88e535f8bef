package shipped

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// Options are the user's settings.
type Options struct {
	Clock  clock.Settings
	Record record.Options
	// Routine says which audit events are only counted in summaries. If it is nil, all keep their records.
	Routine *summary.Rule
	// FlushPeriod is how long an unfinished entry waits for its next line.
	FlushPeriod time.Duration
}

// Observer is told what a Joiner has done. It hears nothing of a transaction that was rolled back.
// Its methods may be called from several goroutines at once.
type Observer interface {
	// Parsed counts the entries of one batch. It must not keep the pointer.
	Parsed(ctx context.Context, stats *format.Stats)
	// HeldChanged says by how many bytes what is held has grown or, if negative, shrunk.
	HeldChanged(ctx context.Context, bytes int)
	// Dropped says that the next consumer refused flushed entries for good.
	Dropped(ctx context.Context, entries int, cause error)
}

// Joiner turns batches of lines into batches of parsed entries. It is safe for concurrent use.
type Joiner struct {
	options  Options
	next     consumer.Logs
	observer Observer
	sources  *sourceTable
	parsers  sync.Pool
}

// NewJoiner returns a Joiner that sends to next. It starts no goroutine: the caller decides when to flush.
func NewJoiner(options Options, next consumer.Logs, observer Observer) *Joiner {
	j := &Joiner{options: options, next: next, observer: observer, sources: newSourceTable()}
	j.parsers.New = func() any {
		return &record.Parser{Writer: record.Writer{Options: options.Record}, Routine: options.Routine}
	}
	return j
}

// Consume sends on the entries that a batch finishes, and holds the rest.
// After an error, the caller may send the same batch again.
func (j *Joiner) Consume(ctx context.Context, logs plog.Logs) error {
	if hasRawLines(logs) {
		return j.consumeLines(ctx, logs)
	}
	return j.consumeEntries(ctx, logs)
}

// FlushIdle sends on the held entries that have waited too long.
func (j *Joiner) FlushIdle(ctx context.Context) error {
	return j.flush(ctx, j.options.FlushPeriod)
}

// FlushAll sends on all the held entries, except those of a source that a call of Consume is using.
func (j *Joiner) FlushAll(ctx context.Context) error {
	return j.flush(ctx, 0)
}

func hasRawLines(logs plog.Logs) bool {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			if record.Stage(scope) == "" && scope.LogRecords().Len() > 0 {
				return true
			}
		}
	}
	return false
}

// consumeEntries parses a batch in place. It counts the entries even if they are
// then refused, because a batch that is sent again is not parsed again.
func (j *Joiner) consumeEntries(ctx context.Context, logs plog.Logs) error {
	parser := j.takeParser()
	parseWholeEntries(parser, logs, j.options.Clock, time.Now())
	j.observer.Parsed(ctx, &parser.Stats)
	j.parsers.Put(parser)
	return j.next.ConsumeLogs(ctx, logs)
}

// parseWholeEntries parses, in place, the entries that the apiserver_log receiver framed.
func parseWholeEntries(parser *record.Parser, logs plog.Logs, settings clock.Settings, now time.Time) {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			if record.Stage(scope) == record.StageEntry {
				parser.ParseEntries(resource.Resource(), scope, settings, now)
			}
		}
	}
}

func (j *Joiner) consumeLines(ctx context.Context, logs plog.Logs) error {
	tx := newTransaction(j.sources, j.options.Clock)
	defer tx.recycle()

	tx.readBatch(logs)
	err := tx.acquireSources(ctx)
	if err != nil {
		return err
	}
	tx.writeLines()
	tx.holdUnfinished(j.options.FlushPeriod)

	_, err = j.send(ctx, tx)
	if err != nil {
		tx.rollback()
		return forWholeBatch(err)
	}
	j.commit(ctx, tx)
	return nil
}

// forWholeBatch takes off an error the records that it offers for a retry. They are
// parsed records, and a sender that retried only those would skip the lines to be held.
func forWholeBatch(err error) error {
	partial, offersRecords := errors.AsType[consumererror.Logs](err)
	if offersRecords && !consumererror.IsPermanent(err) {
		return partial.Unwrap()
	}
	return err
}

// flush sends on the entries that have waited for their next line for as long as idle.
func (j *Joiner) flush(ctx context.Context, idle time.Duration) error {
	tx := newTransaction(j.sources, j.options.Clock)
	defer tx.recycle()

	tx.acquireHoldingSources()
	if len(tx.sources) == 0 {
		return nil
	}
	tx.holdUnfinished(idle)

	count, err := j.send(ctx, tx)
	if consumererror.IsPermanent(err) {
		j.observer.Dropped(ctx, count, err)
	} else if err != nil {
		tx.rollback()
		return err
	}
	j.commit(ctx, tx)
	return nil
}

// send offers a transaction's finished entries to the next consumer, and returns how many there were.
func (j *Joiner) send(ctx context.Context, tx *transaction) (count int, err error) {
	parser := j.takeParser()
	logs := tx.buildBatch(parser)
	tx.stats = parser.Stats
	j.parsers.Put(parser)

	count = logs.LogRecordCount()
	if count == 0 {
		return 0, nil
	}
	return count, j.next.ConsumeLogs(ctx, logs)
}

func (j *Joiner) commit(ctx context.Context, tx *transaction) {
	growth := tx.commit()
	if growth != 0 {
		j.observer.HeldChanged(ctx, growth)
	}
	j.observer.Parsed(ctx, &tx.stats)
}

func (j *Joiner) takeParser() *record.Parser {
	parser := j.parsers.Get().(*record.Parser)
	parser.Stats = format.Stats{}
	return parser
}
