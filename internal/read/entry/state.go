package entry

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
)

// expectation is the state of an open entry: what its next line may be.
// The package's overview has a sample of each. The methods below rely on the order.
type expectation uint8

const (
	// Entries that look whole.
	nothing expectation = iota
	anyText             // printf output can run over lines

	// Entries that visibly go on, but have no certain end.
	stackDump    // goroutine 1 [running]:
	oldBlockLine // Trace[551]: [900ms] [900ms] step, where END is optional
	closingLine  // the `}` of indented JSON, or the ` [agent address]` of an HTTP line

	// Entries that are incomplete unless they go on.
	blockLine // Trace[614]: ... until END
	valueLine // the lines of key=<, until ` >`
)

// unfinished reports whether the entry visibly goes on.
func (e expectation) unfinished() bool { return e > anyText }

// needsEnd reports whether the entry would be incomplete if it ended here.
func (e expectation) needsEnd() bool { return e >= blockLine }

// inBlock reports whether the entry is a numbered Trace block.
func (e expectation) inBlock() bool { return e == blockLine || e == oldBlockLine }

// readHeaderLine sets the state of an entry whose first line is a headerLine.
func (p *pending) readHeaderLine() {
	message := p.Text
	if message[0] != 'T' { // A block that has lost its header starts with "Trace[".
		message = klog.Message(message)
	}
	number, rest, numbered := traceblock.CutNumber(message)
	if numbered && traceblock.Opens(rest) {
		p.openBlock(number, rest)
		return
	}
	p.expects = expectAfterMessage(p.Text[0], message)
	// The oldest blocks have no number. The first byte is tested here to spare most entries the call.
	if message != "" && message[0] == 'T' && traceblock.Starts(message) {
		p.expects = closingLine
		p.Dated = true
	}
}

// openBlock sets the state of a block from its number and the rest of its first line.
func (p *pending) openBlock(number, opening string) {
	p.number = number
	p.midLine = !traceblock.OpeningEnds(opening)
	p.Dated = true
	p.expects = blockLine
	if traceblock.EndIsOptional(opening) {
		p.expects = oldBlockLine
	}
}

// expectAfterMessage says what can follow the first line of a klog message that is not a block.
func expectAfterMessage(severity byte, message string) expectation {
	// A terminal pads the lines that are copied from it.
	for message != "" && message[len(message)-1] == ' ' {
		message = message[:len(message)-1]
	}
	if message == "" {
		return anyText
	}
	structured := message[0] == '"'
	last := message[len(message)-1]
	switch {
	case structured && last == '<' && strings.HasSuffix(message, "=<"):
		return valueLine
	case severity == 'F':
		return stackDump
	case severity == 'E' && strings.HasPrefix(message, "Observed a panic"):
		return stackDump
	case last == '{':
		return closingLine
	case isDigit(last) && awaitsClient(message):
		return closingLine
	case structured && last == '"':
		return nothing
	}
	return anyText
}

// awaitsClient matches an HTTP line of 1.17 or earlier that stops at its status, as in
// `POST /x: (1.7ms) 500`. A stack follows, and the client comes after that.
func awaitsClient(message string) bool {
	beforeStatus := message[:max(len(message)-len("500"), 0)]
	return strings.HasSuffix(beforeStatus, "s) ") && strings.Contains(message, ": (")
}

// readStrayLine sets the state of an entry whose first line is a plainLine.
// midEntry says that the entry before it was emitted unfinished, so this is likely the rest of it.
func (p *pending) readStrayLine(midEntry bool) {
	switch {
	case startsGoroutine(p.Text):
		p.expects = stackDump
		p.Incomplete = midEntry
	case midEntry:
		p.expects = anyText
		p.Incomplete = true
	default:
		// An indented line or a value's end shows that the entry's start is missing.
		p.Incomplete = p.Text[0] == '\t' || strings.HasPrefix(p.Text, " >")
	}
}

// readContinuation moves the state on after a plainLine has been added.
func (p *pending) readContinuation(line string) {
	line = strings.TrimRight(line, " ")
	switch {
	case p.expects.inBlock() && p.lines == 1:
		p.midLine = !traceblock.OpeningEnds(line)
		if traceblock.EndIsOptional(line) {
			p.expects = oldBlockLine
		}
	case p.expects.inBlock():
		p.midLine = !traceblock.ItemEnds(line)
	case p.expects == valueLine:
		// The line that ends one value can open the next.
		if endsValue(line) && !strings.HasSuffix(line, "=<") {
			p.expects = nothing
		}
	case p.expects == closingLine:
		p.expects = expectAfterInnerLine(line)
	case startsGoroutine(line):
		p.expects = stackDump
	}
}

// expectAfterInnerLine returns the next state of an entry that was waiting for its closingLine.
func expectAfterInnerLine(line string) expectation {
	closesJSON := strings.HasPrefix(line, "}")
	namesClient := strings.HasPrefix(line, " [") && strings.HasSuffix(line, "]")
	switch {
	case closesJSON, namesClient:
		return anyText
	case strings.HasSuffix(line, "] END"): // The last line of a block without a number.
		return nothing
	}
	return closingLine
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
