package input

import (
	"bytes"
	"io"
	"time"
)

const (
	// stopGrace is how long a pipe is still read after its Stop. Ctrl-C also ends the program that
	// writes the pipe, and what that had written by then belongs in the result.
	stopGrace = 300 * time.Millisecond
	// pipeReadBytes is what a pipe holds on Linux.
	pipeReadBytes = 64 << 10
)

func isClosed(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}

// stoppableFile ends a file's text with the line that is being read when stop is closed.
type stoppableFile struct {
	text    io.Reader
	stop    <-chan struct{}
	midLine bool
}

func (f *stoppableFile) Read(p []byte) (int, error) {
	isStopped := isClosed(f.stop)
	if isStopped && !f.midLine {
		return 0, io.EOF
	}
	n, err := f.text.Read(p)
	if isStopped {
		// A line that does not end within one more read is cut, so that stopping never takes long.
		f.midLine = false
		lineEnd := bytes.IndexByte(p[:n], '\n')
		if lineEnd >= 0 {
			n = lineEnd + 1
		}
	} else if n > 0 {
		f.midLine = p[n-1] != '\n'
	}
	return n, err
}

// stoppablePipe ends soon after stop is closed, even while a read of the pipe blocks.
// It hands on every byte that it has taken from the pipe.
type stoppablePipe struct {
	io.ReadCloser
	stop <-chan struct{}
	// room is read into in place of the caller's, which an abandoned read must not write to.
	room []byte
	// stoppedAt is when stop was first seen to be closed.
	stoppedAt time.Time
	midLine   bool
	ended     bool
}

type readResult struct {
	n   int
	err error
}

// openStoppablePipe does not wait past Stop for a named pipe's writer.
func openStoppablePipe(in Input) (io.ReadCloser, error) {
	pipe := &stoppablePipe{stop: in.Stop, room: make([]byte, pipeReadBytes)}
	opened := make(chan readResult, 1)
	go func() {
		stored, err := in.Open()
		pipe.ReadCloser = stored
		opened <- readResult{err: err}
	}()
	result, isInTime := pipe.await(opened)
	if !isInTime {
		return io.NopCloser(bytes.NewReader(nil)), nil
	}
	return pipe, result.err
}

func (s *stoppablePipe) Read(p []byte) (int, error) {
	if s.ended || s.timeLeft() <= 0 {
		return 0, io.EOF
	}
	room := s.room[:min(len(p), len(s.room))]
	if s.isPastGrace() {
		// Only the rest of the line is wanted, and a byte that is taken cannot be put back.
		room = room[:min(len(room), 1)]
	}
	done := make(chan readResult, 1)
	go func() {
		n, err := s.ReadCloser.Read(room)
		done <- readResult{n, err}
	}()
	result, isInTime := s.await(done)
	if !isInTime {
		s.ended = true
		return 0, io.EOF
	}
	if result.n > 0 {
		s.midLine = room[result.n-1] != '\n'
	}
	return copy(p, room[:result.n]), result.err
}

// await waits for a result until the time after stop has run out.
func (s *stoppablePipe) await(done <-chan readResult) (result readResult, isInTime bool) {
	select {
	case result = <-done:
		return result, true
	case <-s.stop:
	}
	select {
	case result = <-done:
		return result, true
	case <-time.After(max(s.timeLeft(), stopGrace/3)):
		return readResult{}, false
	}
}

// timeLeft returns how much longer the pipe may be read. A line that has begun gets a second grace to end in.
func (s *stoppablePipe) timeLeft() time.Duration {
	if !isClosed(s.stop) {
		return stopGrace
	}
	if s.stoppedAt.IsZero() {
		s.stoppedAt = time.Now()
	}
	left := stopGrace - time.Since(s.stoppedAt)
	if s.midLine {
		left += stopGrace
	}
	return left
}

func (s *stoppablePipe) isPastGrace() bool {
	return !s.stoppedAt.IsZero() && time.Since(s.stoppedAt) >= stopGrace
}
