package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// sniffBytes is how much of each file is searched for an audit event before any is read.
const sniffBytes = 256 << 10

// reader turns files into batches of unparsed entries, as the receiver does.
type reader struct {
	stdin    io.Reader
	progress *atomic.Int64
	// send takes a batch, and whether requests get their spans from audit events alone.
	send func(logs plog.Logs, haveAudit bool)

	haveAudit bool
	pipes     map[string]*feed
	skipped   []string
}

// readAll goes on after a file that fails, and returns all the errors.
func (r *reader) readAll(ctx context.Context, files []input.File) error {
	var errs []error
	if len(files) > 1 {
		r.findAudit(ctx, files)
	}
	for _, file := range files {
		if ctx.Err() != nil {
			break
		}
		f, err := r.open(ctx, file, r.progress)
		if err == nil {
			err = r.read(f, file)
			f.close()
		}
		if file.InFolder && errors.Is(err, input.ErrNotText) {
			r.skipped = append(r.skipped, file.Path)
		} else if err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (r *reader) open(ctx context.Context, file input.File, progress *atomic.Int64) (*feed, error) {
	if f := r.pipes[file.Path]; f != nil {
		return f, nil
	}
	log, err := file.Open(r.stdin, progress)
	if err != nil {
		return nil, err
	}
	return newFeed(ctx, log, !file.Regular), nil
}

// findAudit looks for an audit log among the files. A pipe stays open with what was read of it.
func (r *reader) findAudit(ctx context.Context, files []input.File) {
	r.pipes = map[string]*feed{}
	for _, file := range files {
		progress := r.progress
		if file.Regular {
			progress = new(atomic.Int64)
		}
		f, err := r.open(ctx, file, progress)
		if err != nil {
			continue // Reading it reports that.
		}
		f.fill(sniffBytes)
		r.sniff(f.data[:min(len(f.data), sniffBytes)])
		if file.Regular {
			f.close()
		} else {
			r.pipes[file.Path] = f
		}
		if r.haveAudit {
			return
		}
	}
}

func (r *reader) sniff(head []byte) {
	read.Peek(head, func(e *entry.Entry) bool {
		r.noteAudit(e.Text)
		return r.haveAudit
	})
}

func (r *reader) noteAudit(text string) {
	r.haveAudit = r.haveAudit || text != "" && text[0] == '{' && request.IsAudit(text)
}

func (r *reader) read(f *feed, file input.File) error {
	f.fill(read.LookAheadBytes)
	var lookout read.LookAhead
	lookout.Scan(f.data)
	if !r.haveAudit {
		r.sniff(f.data)
	}
	path := file.Path
	if path == input.Stdin {
		path = ""
	}
	reader := read.New(path, read.State{Clock: lookout.Evidence(f.Written)})
	defer reader.Recycle()
	framer := &reader.Framer
	send := func(batches iter.Seq[read.Batch]) {
		for batch := range batches {
			for _, g := range batch.Groups {
				for i := range g.Entries {
					r.noteAudit(g.Entries[i].Text)
				}
			}
			r.send(record.Entries(batch, time.Now()), r.haveAudit)
		}
	}
	for atEnd := false; len(f.data) > 0 || !f.done; {
		switch {
		case f.ctx.Err() != nil:
			return nil
		case frameRun(f, framer, atEnd):
			send(reader.FullBatches())
		case f.done && atEnd:
			framer.WriteRun(string(f.data))
			f.data = nil
		case atEnd: // A pipe is quiet.
			framer.Pause()
			send(reader.AllBatches())
			fallthrough
		default:
			atEnd = !f.more()
		}
	}
	framer.Flush()
	send(reader.AllBatches())
	if errors.Is(f.err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the compressed file is cut short; what it holds was read", file.Name())
	} else if f.err != nil {
		return fmt.Errorf("%s: %w", file.Name(), f.err)
	}
	return nil
}

// frameRun gives the framer the next run, and reports whether there was one.
func frameRun(f *feed, framer *entry.Framer, atEnd bool) bool {
	// An export too large for one run is read record by record.
	if len(f.data) >= entry.MaxRunBytes && entry.StartsLargeExport(f.data) {
		f.data = envelope.TrimBOM(f.data)
		unread := envelope.StreamExport(f, func(l envelope.Line) { framer.WriteLine(l, 0) })
		f.data, f.storage = append(unread, f.data...), nil
		if len(unread) < entry.MaxRunBytes {
			return true
		}
	}
	n := entry.Cut(f.data, atEnd)
	framer.WriteRun(string(f.data[:n]))
	f.data = f.data[n:]
	return n > 0
}
