package pipeline

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/input"
)

const (
	chunkBytes = 128 << 10
	// pipeIdle is how long a pipe may be quiet before what it has sent is handed on.
	pipeIdle = time.Second
)

// feed buffers a log's text. It reads in the background, so that a quiet pipe can be noticed.
type feed struct {
	*input.Log
	data   []byte
	done   bool
	err    error
	isPipe bool

	ctx     context.Context
	stop    context.CancelFunc
	chunks  chan chunk
	recycle chan []byte
	storage []byte
}

type chunk struct {
	data []byte
	err  error
}

func newFeed(ctx context.Context, log *input.Log, isPipe bool) *feed {
	const buffers = 2
	f := &feed{Log: log, isPipe: isPipe, chunks: make(chan chunk, buffers), recycle: make(chan []byte, buffers)}
	f.ctx, f.stop = context.WithCancel(ctx)
	for range buffers {
		f.recycle <- make([]byte, chunkBytes)
	}
	go func() {
		for {
			select {
			case <-f.ctx.Done():
				return
			case buffer := <-f.recycle:
				n, err := log.Read(buffer)
				if f.chunks <- (chunk{buffer[:n], err}); err != nil {
					return
				}
			}
		}
	}()
	return f
}

func (f *feed) close() {
	f.stop()
	f.Close()
}

// more reads another chunk into data. It returns false at the end, or when a pipe goes quiet.
func (f *feed) more() bool {
	var idle <-chan time.Time
	if f.done {
		return false
	} else if f.isPipe {
		idle = time.After(pipeIdle)
	}
	select {
	case <-idle:
		return false
	case <-f.ctx.Done():
		f.done, f.err = true, context.Cause(f.ctx)
		return false
	case c := <-f.chunks:
		f.append(c.data)
		f.recycle <- c.data[:chunkBytes]
		if f.done = c.err != nil; f.done && !errors.Is(c.err, io.EOF) {
			f.err = c.err
		}
		return true
	}
}

// append reuses the room of the text that has been read.
func (f *feed) append(text []byte) {
	if need := len(f.data) + len(text); need > cap(f.data) {
		if 2*need > cap(f.storage) {
			f.storage = make([]byte, 2*need)
		}
		f.data = f.storage[:copy(f.storage, f.data)]
	}
	f.data = append(f.data, text...)
}

// fill reads until data has n bytes, the text ends, or a pipe has had its time.
func (f *feed) fill(n int) {
	deadline := time.Now().Add(3 * pipeIdle)
	for len(f.data) < n && !f.done {
		if quiet := !f.more(); len(f.data) == 0 {
			deadline = time.Now().Add(3 * pipeIdle)
		} else if f.isPipe && (quiet || time.Now().After(deadline)) {
			return
		}
	}
}

// Read takes text from the front of data.
func (f *feed) Read(p []byte) (int, error) {
	for len(f.data) == 0 {
		if f.done {
			return 0, io.EOF
		}
		f.more()
	}
	n := copy(p, f.data)
	f.data = f.data[n:]
	return n, nil
}
