// Package rig writes numbered log entries, runs the shipped configs over them,
// and checks what reaches the backend.
package rig

import (
	"fmt"
	"strings"
	"time"
)

// Form is the shape of an entry. It follows from the entry's number.
type Form int

// The forms that a Log writes.
const (
	OneLine Form = iota
	Block
	MultiLine
	Fragmented
	Stdout
)

// cycle puts a stdout line after each form that has several lines, so that a Log can write it among them.
var cycle = [20]Form{0: Block, 1: Stdout, 5: MultiLine, 6: Stdout, 10: Fragmented, 11: Stdout}

// spanNames are those of each block's spans.
var spanNames = [...]string{"Update leases", "GuaranteedUpdate etcd3", "Txn call completed"}

const (
	message      = "Numbered entry"
	stdoutPrefix = "written to stdout: "
	// auditPrefix and the entry's number, in hexadecimal, make a block's audit id.
	auditPrefix = "00000001-0000-4000-8000-"
)

// entry is a number, from which all the entry's text follows. The checker thus stores no text.
type entry int

func (e entry) form() Form { return cycle[int(e)%len(cycle)] }

func (e entry) time() time.Time {
	return time.Date(2026, time.April, 7, 0, 52, 24, 0, time.UTC).Add(time.Duration(e) * time.Millisecond)
}

// text is what the record must hold: the body of a block or a stdout line, else the pair "text".
func (e entry) text() string {
	switch e.form() {
	case Block:
		return e.block()
	case Stdout:
		return fmt.Sprint(stdoutPrefix, int(e))
	case MultiLine:
		return fmt.Sprintf("first of %d\nsecond of %[1]d\nthird of %[1]d", e)
	case Fragmented:
		return fmt.Sprintf("start of %d%s end of %[1]d", e, strings.Repeat(" long", 100))
	default:
		return fmt.Sprintf("entry %d is about as long as an ordinary line that an apiserver writes", e)
	}
}

func (e entry) block() string {
	const clock = "15:04:05.000"
	start := e.time().Add(-700 * time.Millisecond)
	return fmt.Sprintf(`Trace[%[1]d]: "Update" audit-id:%[2]s%012[1]x,client:10.0.0.1,resource:leases,scope:resource,`+
		`url:/apis/coordination.k8s.io/v1/namespaces/a/leases/n%[1]d,user-agent:rig,verb:PUT (%[3]s) (total time: 700ms):
Trace[%[1]d]: ["GuaranteedUpdate etcd3" key:/leases/a/n%[1]d,type:*coordination.Lease 699ms (%[4]s)
Trace[%[1]d]:  ---"Txn call completed" 698ms (%[5]s)]
Trace[%[1]d]: [700ms] [700ms] END`,
		int(e), auditPrefix, start.Format("02-Jan-2006 "+clock),
		start.Add(time.Millisecond).Format(clock), start.Add(699*time.Millisecond).Format(clock))
}

// lines returns the entry as a container runtime writes it.
func (e entry) lines() []string {
	stamp := e.time().Format("2006-01-02T15:04:05.000000000Z")
	header := e.time().Format("I0102 15:04:05.000000") + "       1 rig.go:1] "
	var printed string
	switch e.form() {
	case Stdout:
		return []string{stamp + " stdout F " + e.text() + "\n"}
	case Block:
		printed = header + e.text()
	case MultiLine:
		printed = fmt.Sprintf("%s%q n=%d text=<\n\t%s\n >", header, message, e, strings.ReplaceAll(e.text(), "\n", "\n\t"))
	default:
		printed = fmt.Sprintf("%s%q n=%d text=%q", header, message, e, e.text())
	}
	var lines []string
	for line := range strings.SplitSeq(printed, "\n") {
		// A runtime cuts at 16 KiB. This cuts a block's first line too.
		const fragment = 240
		for len(line) > fragment {
			lines = append(lines, stamp+" stderr P "+line[:fragment]+"\n")
			line = line[fragment:]
		}
		lines = append(lines, stamp+" stderr F "+line+"\n")
	}
	return lines
}
