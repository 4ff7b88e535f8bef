package apiserverlogreceiver

import (
	"bytes"
	"context"
	"time"
	"unsafe"

	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/receiver/apiserverlogreceiver/internal/metadata"
)

const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// read hands on the runs that fileconsumer found in one file. fileconsumer moves
// its offset whatever this returns, unless ctx is done, so it returns only once
// every entry has been accepted or refused for good.
func (r *logsReceiver) read(ctx context.Context, runs [][]byte, attributes map[string]any, _ int64, offsets []int64) error {
	path, _ := attributes[attr.FilePath].(string)
	before := glanceAt(path)
	state, known := loadState(attributes)
	if !known {
		state = r.firstState(path, before, runs, offsets)
	} else if before.readFromOtherText(path, state.Head, runs[len(runs)-1], offsets[len(runs)]) {
		r.abandon(ctx, path)
		return nil
	}
	framer := read.New(path, state.State)
	defer framer.Recycle()
	for i, run := range runs {
		// Each token is a copy that is ours to keep: file_log makes its strings of them in the same way.
		framer.WriteRun(unsafe.String(unsafe.SliceData(run), len(run)))
		batches := framer.FullBatches()
		if i == len(runs)-1 {
			framer.Flush()
			r.markStalledLine(framer.Framed(), run, path)
			batches = framer.AllBatches()
		}
		for batch := range batches {
			if r.deliver(ctx, batch); ctx.Err() != nil {
				return nil
			}
		}
	}
	if before.overwritten(path) {
		r.abandon(ctx, path)
		return nil
	}
	state.State = framer.State()
	state.save(attributes)
	return nil
}

func (r *logsReceiver) firstState(path string, now glance, runs [][]byte, offsets []int64) fileState {
	state := fileState{State: read.State{Clock: lookAhead(path, runs, offsets[len(runs)])}, Head: digestOf(now.head)}
	if offsets[0] == 0 {
		state.Head = digestOf(runs[0])
		state.Position.MidEntry = hasRotatedSibling(path) // A rotation can fall between the fragments of a line.
	}
	if envelope.IsUTF16(runs[0]) {
		r.set.Logger.Warn("The file is UTF-16, so its text passes on unparsed. Convert it to UTF-8, or read it with the apiserverlog command.",
			zap.String("path", path))
	}
	return state
}

// abandon ends a read without moving the file's offset, from which its copy is then read.
func (r *logsReceiver) abandon(ctx context.Context, path string) {
	r.set.Logger.Info("The file was truncated while it was being read; looking for its copy", zap.String("path", path))
	r.files.restart()
	<-ctx.Done()
}

// markStalledLine marks a line whose writer stopped before its end.
// A file that was saved without its last line break is no such case.
func (r *logsReceiver) markStalledLine(entries []entry.Entry, run []byte, path string) {
	flattened := len(entries) > 1 && bytes.IndexByte(run, '\n') < 0
	if last := run[len(run)-1]; last != '\n' && last != '}' && len(entries) > 0 && !flattened && modified(path).After(r.started) {
		entries[len(entries)-1].Incomplete = true
	}
}

// deliver retries until the batch is accepted, is refused for good, or ctx is done.
func (r *logsReceiver) deliver(ctx context.Context, batch read.Batch) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		// Consumers may change a batch before they refuse it, so each try builds its own.
		logs := record.Entries(batch, time.Now())
		for _, resource := range logs.ResourceLogs().All() {
			for key, value := range r.resource {
				describe.Text(resource.Resource().Attributes(), key, value)
			}
		}
		opCtx := r.report.StartLogsOp(ctx)
		err := r.next.ConsumeLogs(opCtx, logs)
		r.report.EndLogsOp(opCtx, metadata.Type.String(), batch.Len(), err)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			for _, group := range batch.Groups {
				r.countPieces(ctx, group.Entries)
			}
			return
		case consumererror.IsPermanent(err):
			r.telemetry.ReceiverApiserverLogDroppedEntries.Add(ctx, int64(batch.Len()))
			r.set.Logger.Error("The pipeline refused entries for good; reading goes on",
				zap.Int("entries", batch.Len()), zap.String("path", batch.Path), zap.Error(err))
			return
		case wait == firstRetry:
			r.set.Logger.Warn("The pipeline refused entries; retrying until it takes them", zap.String("path", batch.Path), zap.Error(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (r *logsReceiver) countPieces(ctx context.Context, entries []entry.Entry) {
	var pieces int64
	for i := range entries {
		if entries[i].Incomplete {
			pieces++
		}
	}
	if pieces > 0 {
		r.telemetry.ReceiverApiserverLogPieces.Add(ctx, pieces)
	}
}
