// Package pipeline takes saved logs from their inputs to parsed entries, on several cores and in order.
package pipeline

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// maxWorkers is about as many parsers as one reader keeps busy.
const maxWorkers = 4

// Source says what to read, and how to date it.
type Source struct {
	Inputs []input.Input
	Clock  clock.Settings
	// KeepAuditObjects passes on the text of audit events that cannot be parsed, with whatever objects it holds.
	KeepAuditObjects bool
	// Progress counts the bytes read from the inputs. It may be nil.
	Progress *atomic.Int64
}

// job is one batch on its way from the reader, through a worker, to the consumer.
type job[Result any] struct {
	framed  read.Batch
	context Context

	// done is closed once the worker has set parsed and result.
	done   chan struct{}
	parsed *Batch
	result Result
}

// Run calls consume with each batch in turn, from one goroutine, until that fails. The batches of several inputs
// are merged by time, so that the order of the inputs changes nothing. If an input cannot be read, the others still are.
func Run(ctx context.Context, source Source, consume func(*Batch) error) (Summary, error) {
	return run(ctx, source, (*inputReader).readByTime, func(batch *Batch) *Batch { return batch }, consume)
}

// Follow is like Run, but goes on reading files as they grow, and never holds one input back for another that is quiet.
// It returns when all inputs have ended, which a growing file does only through its Stop.
func Follow(ctx context.Context, source Source, consume func(*Batch) error) (Summary, error) {
	return run(ctx, source, (*inputReader).readLive, func(batch *Batch) *Batch { return batch }, consume)
}

// Map is like Run, but reads the inputs one after another, and has a step before consume, which runs on several goroutines at once.
func Map[Result any](ctx context.Context, source Source, prepare func(*Batch) Result, consume func(Result) error) (Summary, error) {
	return run(ctx, source, (*inputReader).readInTurn, prepare, consume)
}

// readOrder is one of an inputReader's ways to go through the inputs.
type readOrder func(*inputReader, context.Context, Source)

func run[Result any](ctx context.Context, source Source, readAll readOrder, prepare func(*Batch) Result, consume func(Result) error) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Each job goes into both channels: any worker takes it from the first, and the second keeps the order.
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	toParse := make(chan *job[Result], workers)
	inOrder := make(chan *job[Result], workers+1)
	reader := inputReader{progress: source.Progress, emit: func(framed read.Batch, known Context) {
		j := &job[Result]{framed: framed.Clone(), context: known, done: make(chan struct{})}
		toParse <- j
		inOrder <- j
	}}
	if reader.progress == nil {
		reader.progress = new(atomic.Int64)
	}

	var running sync.WaitGroup
	running.Go(func() {
		defer close(inOrder)
		defer close(toParse)
		readAll(&reader, ctx, source)
	})
	for range workers {
		running.Go(func() { work(toParse, source, prepare) })
	}
	summary, consumeErr := consumeInOrder(inOrder, consume, cancel)
	running.Wait()

	summary.Skipped = reader.skipped
	if consumeErr != nil {
		return summary, consumeErr
	}
	return summary, errors.Join(errors.Join(reader.errs...), ctx.Err())
}

func work[Result any](jobs <-chan *job[Result], source Source, prepare func(*Batch) Result) {
	parser := format.Parser{KeepAuditObjects: source.KeepAuditObjects}
	for j := range jobs {
		j.parsed = Parse(j.framed, &parser, source.Clock)
		j.parsed.Context = j.context
		// The start of a log need not show its HTTP lines, and those that come ahead of their audit events must wait for them.
		if j.context.HasAuditLog && j.parsed.hasHTTPLine() {
			j.parsed.HasBothOutcomes = true
		}
		j.result = prepare(j.parsed)
		close(j.done)
	}
}

func (b *Batch) hasHTTPLine() bool {
	for _, group := range b.Groups {
		for i := range group.Entries {
			if group.Entries[i].HTTP != nil {
				return true
			}
		}
	}
	return false
}

// consumeInOrder goes on taking jobs after a failure, so that the reader is not left blocked.
func consumeInOrder[Result any](jobs <-chan *job[Result], consume func(Result) error, stopReading func()) (summary Summary, err error) {
	for j := range jobs {
		<-j.done
		if err != nil {
			continue
		}
		summary.add(j.parsed)
		err = consume(j.result)
		if err != nil {
			stopReading()
		}
	}
	return summary, err
}
