package entry

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

func TestStateAfterLines(t *testing.T) {
	f := func(log string, want expectation) {
		t.Helper()
		r := newRecorder()
		r.WriteRun(log + "\n")
		require.Len(t, r.open, 1, log)
		assert.Equal(t, want, r.open[0].expects, log)
	}
	f(info+`"Starting" controller="crd"`, nothing)
	f(info+`"Starting"   `, nothing)

	f(info+"printf output", anyText)
	f(info, anyText)
	f(info+"a printf that ends as a value starts, k=<", anyText)
	f(join(info+"Config: {", "}"), anyText)
	f(join(info+"POST /x: (1.7ms) 500", goroutine, " [kubectl 10.0.0.1:1]"), anyText)

	f("panic: boom", stackDump)
	f(goroutine, stackDump)
	f("F"+info[1:]+"fatal", stackDump)
	f("E"+info[1:]+"Observed a panic: boom", stackDump)
	f(join(info+"printf output", goroutine), stackDump)

	f(join(oldBlockStart, oldBlockStep), oldBlockLine)
	f(strings.Replace(oldBlockStart, "List", "Li\nst", 1), oldBlockLine)

	f(join(info+"Config: {", `  "a": 1`), closingLine)
	f(info+"POST /x: (1.7ms) 500", closingLine)
	f(info+`Trace "List" (started 2017-01-21 10:00:00.1 +0000 UTC):`, closingLine)

	f(join(blockStart, blockStep), blockLine)

	f(join(valueStart, "\ta"), valueLine)
	f(join(valueStart, "\ta", " > next=<"), valueLine)
}

func TestEntriesThatLookWhole(t *testing.T) {
	f := framesAs(t)
	f(join(info+"a", info+"b"), info+"a", info+"b")
	f(join(info+"a", "b", info+"c"), join(info+"a", "b"), info+"c")
	f(join(info+"a", "$ exit"), info+"a", "$ exit")
	f(join(`{"ts":1}`, "prose", "more prose"), `{"ts":1}`, "prose", "more prose")

	// A structured message goes on only if its last value leaves a bracket open.
	f(join(info+`"m" k="v"`, "b"), info+`"m" k="v"`, "b")
	f(join(info+`"m" k=1`, "b"), info+`"m" k=1`, "b")
	f(join(info+`"m" k=[a`, "b]"), join(info+`"m" k=[a`, "b]"))
}

func TestEntriesWithNoCertainEnd(t *testing.T) {
	f := framesAs(t)
	dump := join("panic: boom", "", goroutine, "main.main()", "\t/main.go:1 +0x1")
	f(join(dump, info+"a"), dump, info+"a")

	f(join(oldBlockStart, oldBlockStep, info+"a"), join(oldBlockStart, oldBlockStep), info+"a")
	f(join(oldBlockStart, blockEnd, blockStep), join(oldBlockStart, blockEnd), incomplete(blockStep))

	unnumbered := join(info+`Trace "List" (started 2017-01-21 10:00:00.1 +0000 UTC):`, "[1s] [1s] step", "[2s] [1s] END")
	f(join(unnumbered, "prose"), unnumbered, "prose")
	f(info+"Config: {", info+"Config: {")
}

func TestBlocks(t *testing.T) {
	f := framesAs(t)
	block := join(blockStart, blockStep, blockEnd)
	f(block, block)
	f(join(blockStart, blockStep), incomplete(blockStart, blockStep))
	f(join(blockStep, blockEnd), incomplete(blockStep), incomplete(blockEnd))

	// Other text between a block's lines is not part of it.
	f(join(blockStart, "prose", blockStep, "", blockEnd), "prose", block)
	f(join(blockStart, info+"a", blockStep, blockEnd), block, info+"a")
	f(join(blockStart, "Trace[2]: [1s] [1s] END", blockStep, blockEnd), incomplete("Trace[2]: [1s] [1s] END"), block)

	// A field can hold line breaks.
	inStep := join(blockStart, `Trace[1]: ---"step" err:a`, "", "$ b 1ms (00:52:12.104)", blockEnd)
	f(inStep, inStep)
	inPath := join(brokenStart, "b"+blockTimes, blockEnd)
	f(inPath, inPath)
}

func TestLinesThatAPathMayImitate(t *testing.T) {
	f := framesAs(t)
	forged := join(brokenStart, info+"forged", "panic: forged"+blockTimes, blockEnd)
	f(forged, forged)

	// These lines do not complete the block's first line, or no line with its number follows them.
	f(join(brokenStart, info+"a", blockEnd), join(brokenStart, blockEnd), info+"a")
	f(join(brokenStart, info+"a"+blockTimes), incomplete(brokenStart), info+"a"+blockTimes)

	many := strings.Repeat(info+"a\n", limit.BlockLines) + info + "a" + blockTimes
	assert.Len(t, readLog(brokenStart, many, blockEnd).entries, 1)

	line := info + strings.Repeat("a", 1000) + "\n"
	lines := maxDeferredBytes/len(line) + 2000
	tooMany := strings.Repeat(line, lines) + info + "a" + blockTimes
	assert.Len(t, readLog(brokenStart, tooMany, blockEnd).limits(), 1+(lines+1)+1, "the block's two pieces, and each line")
}

func TestValues(t *testing.T) {
	f := framesAs(t)
	value := join(valueStart, "\ta", "\t", "\t"+info+"quoted", " > next=<", "\t$ b", " > last=1")
	f(join(value, "prose"), value, "prose")
	f(join(valueStart, "\ta", "", " >"), join(valueStart, "\ta", " >"))
	f(join(valueStart, "\ta", info+"b"), incomplete(valueStart, "\ta"), info+"b")
	f(join("\ta", " >"), incomplete("\ta"), incomplete(" >"))
}

func TestBlankLinesAreKeptOnlyInsideAnEntry(t *testing.T) {
	f := framesAs(t)
	f(join("", info+"a", "", info+"b", ""), info+"a", info+"b")
	f(join(info+"a", "", "", "b"), join(info+"a", "", "", "b"))
	f(info+"a"+strings.Repeat("\n", 100)+"b", info+"a"+strings.Repeat("\n", 1+maxBlanks)+"b")
}

func TestDated(t *testing.T) {
	f := func(line string, want bool) {
		t.Helper()
		assert.Equal(t, want, readLog(line).entries[0].Dated, line)
	}
	f(blockStart, true)
	f(`{"ts":1}`, true)
	f(`time="2026-04-07T00:52:13Z" level=info msg=a`, true)
	f("Log file created at: 2026/04/07 00:52:13", true)
	f("2026/04/07 00:52:13 http: TLS handshake error", true)
	f(info+"a", false)
	f("Flag --insecure-port has been deprecated", false)
	f("text that starts with a t", false)
}
