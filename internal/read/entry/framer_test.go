package entry

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

func TestOriginsAreFramedApart(t *testing.T) {
	f := framesAs(t)
	f(join(criFull+valueStart, criStdout+`{"ts":1}`, criFull+" >"), `{"ts":1}`, join(valueStart, " >"))
	f(join(criFull+blockStart, criStdout+blockEnd), incomplete(blockEnd), incomplete(blockStart))
}

func TestFragments(t *testing.T) {
	f := framesAs(t)
	f(join(criPart+info+"a", criPart+"b", criFull+"c"), info+"abc")
	f(join(criPart+info+"a", criStdout+"other", criFull+"b"), "other", info+"ab")
	f(join(criFull+blockStart, criPart+blockEnd[:3], criFull+blockEnd[3:]), join(blockStart, blockEnd))
	f(criPart+info+"a", incomplete(info+"a"))
	f(join(criFull+info+"a", criPart+"b"), incomplete(info+"a", "b"))

	joined := readLog(criPart+info+"a", criFull+"b").entries[0]
	assert.Equal(t, time.Date(2026, 4, 7, 0, 52, 12, 0, time.UTC).UnixNano(), joined.Time, "the first fragment's time")
	assert.Zero(t, joined.Mark, "the first fragment's offset")
}

func TestFragmentThatMayBeWhole(t *testing.T) {
	f := func(next string, want ...string) {
		t.Helper()
		r := newRecorder()
		r.WriteLine(envelope.Line{Text: info + "a", Partial: true, MaybeWhole: true}, 0)
		r.WriteLine(envelope.Line{Text: next}, 1)
		r.Flush()
		assert.Equal(t, want, r.take())
	}
	f("b", info+"ab")
	f(info+"b", info+"a", info+"b")
}

func TestJSONWrappers(t *testing.T) {
	f := framesAs(t)
	docker := func(text string) string {
		return fmt.Sprintf(`{"log":%q,"stream":"stderr","time":"2026-04-07T00:52:13Z"}`, text)
	}
	f(join(docker(blockStart+"\n"), docker(blockEnd+"\n")), join(blockStart, blockEnd))
	f(docker(info+"a")+docker("b\n"), info+"ab")
	f(docker(join(info+"a", info+"b", "")), info+"a", info+"b")
	f(join("[", "  "+docker(info+"a\n"), "]", info+"b"), info+"a", info+"b")
	f(join("{", `  "name": "a"`, "}"), "{", `  "name": "a"`, "}")
}

func TestUnknownPrefixes(t *testing.T) {
	f := framesAs(t)
	f(join("app-1 | "+valueStart, "app-1 | \t"+info+"quoted", "app-1 |  >"), join(valueStart, "\t"+info+"quoted", " >"))
	f(join("a.log:9:panic: boom", "a.log:10:"+info+"a", "a.log-11-b"), "a.log:9:panic: boom", join(info+"a", "b"))
	f(join("a-1 | "+info+"a", "b-1 | "+info+"b", "a-1 | c"), join(info+"a", "c"), info+"b")
	f(join("app-1 | "+blockStart, blockEnd), join(blockStart, blockEnd))
	f(`msg="`+info+`quoted"`, `msg="`+info+`quoted"`)

	// Once a line has no prefix, the earlier one is forgotten.
	f(join("> "+info+"a", info+"b", "> c"), info+"a", join(info+"b", "> c"))
}

func TestPrefixIsKeptUnlessItRepeatsTheHeader(t *testing.T) {
	f := func(line, want string) {
		t.Helper()
		assert.Equal(t, want, readLog(line).entries[0].Prefix, line)
	}
	const syslog = "Apr 07 00:52:13 host k3s[1]: "
	f("app-1 | "+info+"a", "app-1 | ")
	f(syslog+"prose", syslog)
	f(syslog+info+"a", "")
}

func TestBanners(t *testing.T) {
	const (
		etcd  = "==> etcd [0a1b] <=="
		start = "==== START logs for container app of pod ns/p ===="
		stop  = "==== END logs for container app of pod ns/p ===="
	)
	f := func(log string, wantServices ...string) {
		t.Helper()
		var services []string
		for _, e := range readLog(log).entries {
			services = append(services, e.Origin.Service)
		}
		assert.Equal(t, wantServices, services, log)
	}
	f(join(info+"a", etcd, info+"b"), "", "etcd", "etcd")
	f(join("* "+etcd, "* "+info+"b"), "etcd", "etcd")
	f(join(start, info+"a", stop, info+"b"), "app", "app", "app", "")
	f(join(etcd, "[pod/p/app] "+info+"a"), "etcd", "app")
	f(join("==> no banner", info+"a"), "", "")

	framesAs(t)(join(blockStart, etcd, blockEnd), incomplete(blockStart), etcd, incomplete(blockEnd))
}

func TestFlattenedLogs(t *testing.T) {
	f := framesAs(t)
	spaced := func(lines ...string) string { return strings.Join(lines, " ") }
	f(spaced(info+"a", info+"b"), info+"a", info+"b")
	f(spaced(blockStart, blockStep, blockEnd, `{"ts":1}`), join(blockStart, blockStep, blockEnd), `{"ts":1}`)

	// A header without its padding shows a flattened line even among others.
	const collapsed = "I0407 00:52:13.503100 1 a.go:1] "
	f(join(info+"a", spaced(collapsed+"b", collapsed+"c")), info+"a", collapsed+"b", collapsed+"c")

	// These entries only quote another.
	for _, line := range []string{
		info + `"m" output="x ` + info + `b"`,
		spaced(info+"other process:", strings.Replace(info, " 1 ", " 2 ", 1)+"b"),
		spaced(info+"older entry:", strings.Replace(info, "00:52", "00:50", 1)+"b"),
	} {
		f(line, line)
	}
	f(join(info+"a", spaced(info+"b", info+"c")), info+"a", spaced(info+"b", info+"c"))
}

func TestMarksOfRunsAreOffsets(t *testing.T) {
	const line = info + "a\n"
	r := newRecorder()
	r.WriteRun(line + line)
	r.WriteRun(line)
	r.Flush()
	require.Len(t, r.entries, 3)
	for i, e := range r.entries {
		assert.Equal(t, i*len(line), e.Mark)
	}
}

func TestTextIsValidUTF8(t *testing.T) {
	framesAs(t)(info+"a\xffb\r", info+"a\uFFFDb")
}

func TestLimits(t *testing.T) {
	f := func(log string, wantLimits ...limit.Name) {
		t.Helper()
		r := readLog(log)
		assert.Equal(t, wantLimits, r.limits())
		kept := 0
		for _, e := range r.entries {
			assert.True(t, e.Incomplete)
			assert.LessOrEqual(t, len(e.Text), limit.EntryBytes)
			kept += len(e.Text) - strings.Count(e.Text, "\n")
		}
		assert.Equal(t, len(log)-strings.Count(log, "\n"), kept, "bytes kept")
	}
	half := strings.Repeat("x", limit.EntryBytes/2)
	f(info+half+half, limit.EntrySize, limit.EntrySize)
	f(join(valueStart, "\t"+half, "\t"+half), limit.EntrySize, limit.None)
	step := "\n" + blockStep + strings.Repeat("x", 8000)
	f(blockStart+strings.Repeat(step, limit.EntryBytes/len(step)+1), limit.EntrySize, limit.None)
	f(blockStart+strings.Repeat("\n"+blockStep, limit.BlockLines), limit.BlockLength, limit.None)
}

func TestAPaddedBlockGivesUpTheMiddlesOfItsLines(t *testing.T) {
	step := `Trace[1]: ---"step" key:` + strings.Repeat("x", limit.EntryBytes/2) + " 1ms (00:52:12.104)"
	r := readLog(blockStart, step, step, blockEnd)
	short := step[:keptEndBytes+len("Trace[1]: ")] + "..." + step[len(step)-keptEndBytes:]
	block := r.entries[len(r.entries)-1]
	assert.Equal(t, join(blockStart, short, short, blockEnd), block.Text)
	assert.False(t, block.Incomplete)
	padding := strings.Count(block.Text, "x") - strings.Count(blockStart, "x")
	for _, piece := range r.entries[:len(r.entries)-1] {
		assert.True(t, piece.Incomplete)
		assert.Equal(t, limit.EntrySize, piece.Limit)
		padding += len(piece.Text) - len("\n")
	}
	assert.Equal(t, limit.EntryBytes, padding, "no byte is lost")
}

func TestALongLineIsSplitBetweenCharacters(t *testing.T) {
	head := strings.Repeat("x", limit.EntryBytes-1)
	r := readLog(head + "é")
	require.Len(t, r.entries, 2)
	assert.Equal(t, "é", r.entries[1].Text)
}

func TestTheOldestEntryMakesRoom(t *testing.T) {
	r := newSharedRecorder()
	for i := range limit.OpenEntries + 1 {
		r.WriteBody(strings.Replace(blockStart, "[1]", fmt.Sprintf("[%d]", i+1), 1), i)
	}
	assert.Equal(t, []limit.Name{limit.OpenCount}, r.limits())
	assert.Equal(t, []string{incomplete(blockStart)}, r.take())
}

func TestABlockWaitsForALimitedNumberOfLines(t *testing.T) {
	f := func(linesBetween int, want string) {
		t.Helper()
		assert.Contains(t, readLog(blockStart, strings.Repeat(info+"a\n", linesBetween)+blockEnd).take(), want)
	}
	f(maxGapLines-1, join(blockStart, blockEnd))
	f(maxGapLines, incomplete(blockStart))
}

func TestPauseEmitsWhatLooksWhole(t *testing.T) {
	r := newRecorder()
	r.WriteRun(join(blockStart, info+"a", ""))
	r.Pause()
	assert.Equal(t, []string{info + "a"}, r.take())
	r.WriteRun(blockEnd + "\n")
	assert.Equal(t, []string{join(blockStart, blockEnd)}, r.take())
}

func TestTheNextFramerGoesOnFromAStoredPosition(t *testing.T) {
	f := func(before, wantStored, after, want string) {
		t.Helper()
		stored, err := json.Marshal(readLog(before).Position)
		require.NoError(t, err)
		assert.JSONEq(t, wantStored, string(stored))

		r := newRecorder()
		require.NoError(t, json.Unmarshal(stored, &r.Position))
		r.WriteRun(after + "\n")
		r.Flush()
		require.Len(t, r.entries, 1)
		service := r.entries[0].Origin.Service
		assert.Equal(t, want, service+"|"+r.take()[0])
	}
	f(info+"a", `{"begun":true}`, "b", "|b")
	f("panic: boom", `{"begun":true,"mid_entry":true}`, join("b", "c"), "|"+incomplete("b", "c"))
	f("panic: boom", `{"begun":true,"mid_entry":true}`, criStdout+"b", "|b")
	f("a.log:1:"+info+"a", `{"begun":true,"wrap":"a.log:1:"}`, "a.log:2:b", "|b")
	f("==> etcd <==", `{"begun":true,"banner":"==> etcd <=="}`, "b", "etcd|b")
}
