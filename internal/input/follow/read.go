package follow

import (
	"bytes"
	"context"
	"iter"
	"unsafe"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/attrs"
	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// chunk is the consecutive runs of one file that fileconsumer hands over in one call.
type chunk struct {
	path string
	// runs has at least one run, and no run is empty.
	runs [][]byte
	// start and end are the offsets of the runs in the file.
	start int64
	end   int64
}

func (c chunk) lastRun() []byte { return c.runs[len(c.runs)-1] }

// readRuns is fileconsumer's callback. It returns no error, because fileconsumer would only log
// that and move the offset all the same. Only a context that is done keeps the offset where it is.
func (f *Follower) readRuns(ctx context.Context, runs [][]byte, attributes map[string]any, _ int64, offsets []int64) error {
	path, _ := attributes[attrs.LogFilePath].(string)
	f.readChunk(ctx, chunk{path: path, runs: runs, start: offsets[0], end: offsets[len(runs)]}, attributes)
	return nil
}

// readChunk hands on the entries of a chunk, and updates the file's state among its attributes.
func (f *Follower) readChunk(ctx context.Context, c chunk, attributes map[string]any) {
	before := takeSnapshot(c.path)
	state, known := loadState(attributes)
	if known && readAfterOverwrite(c, state.Head, before) {
		f.abandonRead(ctx, c.path)
		return
	}
	if !known {
		state = firstState(c, before)
		f.warnIfUTF16(c)
	}

	reader := read.New(c.path, state.State)
	defer reader.Recycle()
	for batch := range f.batches(reader, c) {
		f.handle(ctx, batch)
		if ctx.Err() != nil {
			return
		}
	}

	if overwritten(before, takeSnapshot(c.path)) {
		f.abandonRead(ctx, c.path)
		return
	}
	state.State = reader.State()
	state.save(attributes)
}

// batches writes a chunk to the reader run by run, so that few entries wait in memory at a time.
func (f *Follower) batches(reader *read.Reader, c chunk) iter.Seq[read.Batch] {
	return func(yield func(read.Batch) bool) {
		for _, run := range c.runs[:len(c.runs)-1] {
			reader.WriteRun(asString(run))
			for batch := range reader.FullBatches() {
				if !yield(batch) {
					return
				}
			}
		}
		reader.WriteRun(asString(c.lastRun()))
		reader.Flush()
		f.markStalledLine(reader.Framed(), c)
		reader.AllBatches()(yield)
	}
}

// asString does not copy, because each of fileconsumer's tokens is a copy that it never touches again.
func asString(token []byte) string {
	return unsafe.String(unsafe.SliceData(token), len(token))
}

// markStalledLine marks the last entry as incomplete if its writer stopped in the middle of a line.
func (f *Follower) markStalledLine(entries []entry.Entry, c chunk) {
	run := c.lastRun()
	endsWhole := bytes.HasSuffix(run, []byte("\n")) || bytes.HasSuffix(run, []byte("}"))
	if len(entries) == 0 || endsWhole {
		return
	}
	// A flattened log has lost all its line breaks, so a missing one shows nothing.
	flattened := len(entries) > 1 && bytes.IndexByte(run, '\n') < 0
	// A file that nobody has written since the start was only saved without its last line break.
	if !flattened && modTime(c.path).After(f.started) {
		entries[len(entries)-1].Incomplete = true
	}
}

// abandonRead ends a read without moving the file's offset, from which its copy is then read.
func (f *Follower) abandonRead(ctx context.Context, path string) {
	f.telemetry.Logger.Info("The file was truncated while it was being read; looking for its copy", zap.String("path", path))
	f.requestRestart()
	<-ctx.Done()
}

func (f *Follower) warnIfUTF16(c chunk) {
	if envelope.IsUTF16(c.runs[0]) {
		f.telemetry.Logger.Warn(
			"The file is UTF-16, so its text passes on unparsed. Convert it to UTF-8, or read it with the apiserverlog command.",
			zap.String("path", c.path))
	}
}
