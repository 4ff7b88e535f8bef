package entry

import (
	"bytes"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
)

// A block's fields hold an object's name, and a client can put line breaks and any text in that,
// even the times with which a block's line ends:
//
//	I0407 00:52:13.503100       1 trace.go:236] Trace[614]: "Get" url:/api/a (07-Apr-2026 00:52:13.000) (total time: 1ms):
//	F0407 00:52:13.503100       1 forged.go:1] b
//	c,user-agent:curl (07-Apr-2026 00:52:12.103) (total time: 1400ms):
//	Trace[614]: [1.4s] [1.4s] END
//
// The second and third lines are ambiguous: they are part of the name, or real entries after a block that
// was cut. Such lines are deferred (deferred.go) until the block's next line comes, which a client cannot
// imitate because it does not know the number. The real times always stand right before that line.
// This file decides whose the deferred lines are.

// firstModernLine is a line of trace.go. Kubernetes 1.18 and earlier print blocks from above it, and later versions from below.
const firstModernLine = 200

// verdict says whose the deferred lines are.
type verdict uint8

const (
	undecided verdict = iota
	blockText
	ownEntries
)

// mayGoOnInField reports whether the block's last line may have broken off inside a field.
func (p *pending) mayGoOnInField() bool {
	switch {
	case p.midLine:
		return true
	case p.expects == oldBlockLine:
		// An old block often ends with no END, and the entries after each must not wait.
		// But a client can imitate an old block's times in a newer one.
		return p.lines == 1 && (p.joined != nil || hasModernHeader(p.Text))
	}
	return traceblock.HasFreeText(p.lastNumberedLine())
}

// hasModernHeader reports whether a block's klog header is of a version whose blocks all have an END.
func hasModernHeader(firstLine string) bool {
	var header klog.Header
	_, ok := header.Parse(firstLine)
	return ok && strings.HasSuffix(header.File, "trace.go") && header.Line >= firstModernLine
}

// linePrefix returns what starts each of the block's lines.
func (p *pending) linePrefix() string { return traceblock.Marker + p.number + "]: " }

// lastNumberedLine returns the block's text after the last occurrence of its number.
func (p *pending) lastNumberedLine() string {
	prefix := p.linePrefix()
	if p.joined == nil {
		_, rest, _ := strings.Cut(p.Text, prefix)
		return rest
	}
	start := bytes.LastIndex(p.joined, []byte(prefix)) + len(prefix)
	return string(p.joined[start:])
}

// openingHasBreaks reports whether a field of the block's first line is known to hold a line break.
// The same name is then likely in the key of a nested trace too.
func (p *pending) openingHasBreaks() bool {
	return p.joined != nil && !bytes.HasPrefix(p.joined[len(p.Text):], []byte("\n"+p.linePrefix()))
}

// judgeGap decides whose the lines between two of the block's own are.
func (p *pending) judgeGap(gap []markedLine) verdict {
	last := lastText(gap)
	inOpening := p.lines == 1
	ends := traceblock.ItemEnds
	if inOpening {
		ends = traceblock.OpeningEnds
	}
	switch {
	case !ends(last):
		return ownEntries
	case p.midLine, p.openingHasBreaks(), !strings.Contains(last, traceblock.Marker):
		return blockText
	case inOpening:
		return undecided // This may be the first line of another writer's block. The END will tell.
	}
	return ownEntries // The steps of two writers are mixed.
}

// judgeByEnd decides whose the lines after the block's first are, when the last of them reads as
// the first line of another block. The real first line has the total time that the END repeats.
func (p *pending) judgeByEnd(gap []markedLine, end string) verdict {
	if !traceblock.TotalsAgree(lastText(gap), end) {
		return ownEntries
	}
	if !traceblock.TotalsAgree(p.Text, end) {
		return blockText
	}
	// Both have it. Either the blocks of several writers were equally long, or a client has guessed the time.
	for i := range gap {
		text := gap[i].Text
		opensBlock := strings.Contains(text, traceblock.Marker) && traceblock.OpeningEnds(text)
		if !opensBlock {
			return blockText
		}
	}
	return ownEntries
}

// lastText returns the last of the lines that is not blank.
func lastText(lines []markedLine) string {
	for i := len(lines) - 1; i >= 0; i-- {
		if strings.TrimSpace(lines[i].asField) != "" {
			return lines[i].asField
		}
	}
	return ""
}

// joinGap makes lines part of the block's last line, which they complete.
func (p *pending) joinGap(gap []markedLine) {
	for i := range gap {
		p.add("\n", withoutAuditObjects(gap[i].asField))
	}
	p.expects = blockLine // What made it look like an old block may have been a client's text.
	p.readContinuation(lastText(gap))
}

// withoutAuditObjects cuts a line that reads as an audit event before its objects. Where stdout and stderr
// are mixed, a real event can fall among a block's lines, and the block's text must not carry off a Secret.
func withoutAuditObjects(line string) string {
	if traceblock.OpeningEnds(line) || traceblock.ItemEnds(line) {
		return line // No event ends so, and the block needs these times.
	}
	for _, key := range [...]string{`"requestObject":`, `"responseObject":`} {
		before, _, found := strings.Cut(line, key)
		if found {
			line = before + "..."
		}
	}
	start := audit.IndexOfValues(line)
	if start >= 0 {
		line = line[:start] + "..."
	}
	return line
}
