package report

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
)

// startLength is how long after its version a process can still be creating its built-in objects.
const startLength = 2 * time.Minute

// isHarmless reports whether a healthy server logs this warning or error too. The event alone does
// not decide: a start's routine lines also report an etcd that is down or a certificate that has expired.
func (e *entry) isHarmless() bool {
	if e.problem >= format.Fatal {
		return false
	}
	// Only a start logs this, so the log need not show one.
	if e.Event == "apiserver.api_group.skipped" {
		return true
	}
	return e.isDuringStart() && event.IsRoutineErrorAtStart(e.Event, e.errorType())
}

func (e *entry) isDuringStart() bool {
	started := e.server.process.At
	return started != 0 && e.at >= started && time.Duration(e.at-started) <= startLength
}
