package entry

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// Lines from which the tests build their logs.
const (
	info = "I0407 00:52:13.503100       1 a.go:1] "

	blockTimes = " (07-Apr-2026 00:52:12.103) (total time: 1400ms):"
	blockStart = info + `Trace[1]: "Get" url:/x` + blockTimes
	blockStep  = `Trace[1]: ---"step" 1ms (00:52:12.104)`
	blockEnd   = "Trace[1]: [1.4s] [1.4s] END"
	// brokenStart is the first line of a block whose path holds a line break.
	brokenStart = info + `Trace[1]: "Get" url:/a`

	oldBlockStart = info + `Trace[1]: "List" (started: 2020-01-21 10:00:00.1 +0000 UTC m=+1.0) (total time: 900ms):`
	oldBlockStep  = "Trace[1]: [900ms] [900ms] Listing from storage done"

	valueStart = info + `"Failed" err=<`
	goroutine  = "goroutine 1 [running]:"

	criFull   = "2026-04-07T00:52:13Z stderr F "
	criPart   = "2026-04-07T00:52:12Z stderr P "
	criStdout = "2026-04-07T00:52:13Z stdout F "
)

func join(lines ...string) string { return strings.Join(lines, "\n") }

// incomplete is how recorder.take shows an entry that is marked Incomplete.
func incomplete(lines ...string) string { return "incomplete: " + join(lines...) }

// recorder is a Framer that keeps what it emits.
type recorder struct {
	Framer
	entries []Entry
}

func newRecorder() *recorder {
	r := &recorder{}
	r.Emit = func(e *Entry) { r.entries = append(r.entries, *e) }
	return r
}

// newSharedRecorder returns a Shared recorder that has read each body as a record, marked with its index.
func newSharedRecorder(bodies ...string) *recorder {
	r := newRecorder()
	r.Shared = true
	for mark, body := range bodies {
		r.WriteBody(body, mark)
	}
	return r
}

// take returns the texts that have been emitted since the last call.
func (r *recorder) take() (texts []string) {
	for _, e := range r.entries {
		if e.Incomplete {
			texts = append(texts, incomplete(e.Text))
		} else {
			texts = append(texts, e.Text)
		}
	}
	r.entries = nil
	return texts
}

func (r *recorder) limits() (names []limit.Name) {
	for _, e := range r.entries {
		names = append(names, e.Limit)
	}
	return names
}

// readLog frames lines as a whole file.
func readLog(lines ...string) *recorder {
	r := newRecorder()
	r.WriteRun(join(lines...) + "\n")
	r.Flush()
	return r
}

// framesAs returns a function that checks a log's entries, in the order in which they are emitted.
func framesAs(t *testing.T) func(log string, want ...string) {
	return func(log string, want ...string) {
		t.Helper()
		assert.Equal(t, want, readLog(log).take(), log)
	}
}
