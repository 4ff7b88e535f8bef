// Package pipeline runs saved logs through the code of the receiver, the processor and the connector.
package pipeline

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// maxWorkers is about as many parsers as one reader keeps busy.
const maxWorkers = 4

// Options say what to read and how.
type Options struct {
	Files  []input.File
	Stdin  io.Reader
	Clock  clock.Settings
	Record record.Options
	// Progress counts the bytes read from the files. It may be nil.
	Progress *atomic.Int64
}

// Batch is some records of one file, in order, and their spans.
// Its strings share memory with the whole batch: clone those that you keep.
type Batch struct {
	Logs   plog.Logs
	Traces ptrace.Traces
}

// Summary is what a user should know about how the logs were read.
type Summary struct {
	Records int64
	// NotUnderstood counts the lines that passed on as plain text; FirstNotUnderstood is one.
	NotUnderstood      int64
	FirstNotUnderstood string
	IncompleteBlocks   int64
	LimitsReached      int64
	// GuessedYear says that some log showed no year.
	GuessedYear bool
	// Skipped lists the files of folders that were not text.
	Skipped []string
}

type job struct {
	Batch
	haveAudit bool
	summary   Summary
	parsed    chan struct{}
}

// Run calls consume with each batch in turn, from one goroutine, until that fails.
// If a file cannot be read, the others still are.
func Run(ctx context.Context, o Options, consume func(Batch) error) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	toParse, inOrder := make(chan *job, workers), make(chan *job, workers+1)
	r := reader{stdin: o.Stdin, progress: o.Progress, send: func(logs plog.Logs, haveAudit bool) {
		j := &job{Batch: Batch{Logs: logs}, haveAudit: haveAudit, parsed: make(chan struct{})}
		toParse <- j
		inOrder <- j
	}}
	if r.progress == nil {
		r.progress = new(atomic.Int64)
	}
	var running sync.WaitGroup
	var readErr, consumeErr error
	running.Go(func() {
		defer close(inOrder)
		defer close(toParse)
		readErr = r.readAll(ctx, o.Files)
	})
	for range workers {
		running.Go(func() {
			parser := &record.Parser{Options: o.Record}
			for j := range toParse {
				j.parse(parser, o.Clock)
			}
		})
	}
	var summary Summary
	for j := range inOrder {
		if <-j.parsed; consumeErr == nil {
			summary.add(&j.summary)
			if consumeErr = consume(j.Batch); consumeErr != nil {
				cancel()
			}
		}
	}
	running.Wait()
	summary.Skipped = r.skipped
	if consumeErr != nil {
		return summary, consumeErr
	}
	return summary, errors.Join(readErr, ctx.Err())
}

func (j *job) parse(parser *record.Parser, settings clock.Settings) {
	defer close(j.parsed)
	s := &j.summary
	notUnderstood := func(text string) {
		if s.NotUnderstood == 0 {
			s.FirstNotUnderstood, _, _ = strings.Cut(text, "\n")
		}
		s.NotUnderstood += int64(1 + strings.Count(text, "\n"))
	}
	parser.Stats = format.Stats{}
	for _, resource := range j.Logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			parser.ParseEntries(resource.Resource(), scope, settings, time.Now(), notUnderstood)
		}
	}
	s.Records, s.IncompleteBlocks, s.GuessedYear = int64(j.Logs.LogRecordCount()), parser.Stats.IncompleteBlocks, parser.Stats.GuessedYear
	for _, n := range parser.Stats.Limits {
		s.LimitsReached += n
	}
	j.Traces = span.Options{FromAudit: true, FromHTTPLog: !j.haveAudit, MinDuration: request.Slow}.FromLogs(j.Logs)
}

func (s *Summary) add(other *Summary) {
	if s.NotUnderstood == 0 {
		s.FirstNotUnderstood = other.FirstNotUnderstood
	}
	s.Records += other.Records
	s.NotUnderstood += other.NotUnderstood
	s.IncompleteBlocks += other.IncompleteBlocks
	s.LimitsReached += other.LimitsReached
	s.GuessedYear = s.GuessedYear || other.GuessedYear
}
