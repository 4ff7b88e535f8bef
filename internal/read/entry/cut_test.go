package entry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

const (
	header  = "I0407 00:52:13.503100       1 a.go:1] "
	opening = header + `Trace[1]: "Get" url:/x (07-Apr-2026 00:52:12.103) (total time: 1400ms):` + "\n"
	end     = "Trace[1]: [1.4s] [1.4s] END\n"
	stderr  = "2026-04-07T00:52:13Z stderr "
	stdout  = "2026-04-07T00:52:13Z stdout "
)

// frame reads runs as the receiver does: no Framer outlives its run.
func frame(runs ...string) (entries []string) {
	collect := func(e *entry.Entry) { entries = append(entries, fmt.Sprint(e.Incomplete, " ", e.Text)) }
	var position entry.Position
	for _, run := range runs {
		f := entry.Framer{Position: position, Emit: collect}
		f.WriteRun(run)
		f.Flush()
		position = f.Position
	}
	slices.Sort(entries)
	return entries
}

// cut splits text that is read a step at a time.
func cut(text string, step int, atEOF bool) (runs []string) {
	for seen := 0; seen < len(text); {
		seen = min(seen+step, len(text))
		for {
			n := entry.Cut([]byte(text[:seen]), atEOF)
			if n == 0 {
				break
			}
			runs = append(runs, text[:n])
			text = text[n:]
			seen -= n
		}
	}
	return append(runs, text)
}

func TestAtTheEndOfAFileOnlyWhatIsVisiblyUnfinishedWaits(t *testing.T) {
	f := func(whole, unfinished string) {
		t.Helper()
		assert.Equal(t, len(whole), entry.Cut([]byte(whole+unfinished), true), whole+unfinished)
	}
	f(header+"a\n", "")
	f(opening+end, "")
	f(opening+end, header+"no line break yet")
	f(header+"a\n", opening)
	f(header+"a\n", opening+strings.Repeat("Trace[1]: ---\"a\" 1ms (00:52:12.104)\n", 50))
	f(header+"a\n", header+"\"m\" k=<\n\tv\n")
	f(header+"\"m\" k=<\n\tv\n > j=1\n", "")
	f("", "panic: x\n\ngoroutine 1 [running]:\n")
	f(opening+header+"the block was cut short\n", "")
	f(stderr+"F "+header+"a\n", stderr+"P "+header+"b\n")
	f("", stderr+"F "+opening+strings.Repeat(stdout+"F "+header+"other stream\n", 3))
	f("", stderr+"P "+header+"a\n"+stdout+"F "+opening+stderr+"F b\n")
	f(header+"a\n", "{\n    \"events\": [\n        {\n")
}

func TestRunsHoldWholeEntries(t *testing.T) {
	for _, name := range []string{"v1.17.2-text-v3", "v1.25.3-text-v3", "v1.34.3-sigquit"} {
		log := logtest.Read(t, logtest.Testdata("recorded/"+name+".log"))
		log = log[strings.Index(log, "\nI1")+1:]
		texts := map[string]string{"plain": log, "flattened": strings.ReplaceAll(log, "\n", " ")}
		for _, wrapper := range logtest.Wrappers {
			// Cut keeps no state, so it cannot see a dump behind a prefix that only earlier lines gave away.
			if !strings.Contains(name, "sigquit") || logtest.Convert(t, wrapper.Wrap("panic: x\n")).NotUnderstood == 0 {
				texts[wrapper.Name] = wrapper.Wrap(log)
			}
		}
		texts["two streams"] = logtest.Wrapper{Line: func(at time.Time, line string) string {
			return strings.ReplaceAll(logtest.CRI(100, time.UTC)(at, line)+"\n", "\n", "\n"+stdout+"F "+header+"x\n") + stdout + `F {"ts":1}`
		}}.Wrap(log)
		for form, text := range texts {
			for _, step := range []int{3001, 64 << 10} {
				require.True(t, slices.Equal(frame(text), frame(cut(text, step, false)...)), "%s, %s, read %d bytes at a time", name, form, step)
			}
		}
	}
}

func TestBlocksOfTwoWritersAreToldApartByNumber(t *testing.T) {
	other := strings.NewReplacer("Trace[1]", "Trace[2]")
	assert.Equal(t, frame(opening+end+other.Replace(opening+end)), frame(opening+other.Replace(opening)+end+other.Replace(end)))
}

func TestPiecesAreMarked(t *testing.T) {
	assert.Equal(t, []string{"true " + strings.TrimSpace(opening), "true " + strings.TrimSpace(end)}, frame(opening, end))
	assert.Equal(t, []string{"true " + header + "a", "true b"}, frame(stderr+"P "+header+"a\n", stderr+"F b\n"))
	assert.Equal(t, []string{"true \tv\n > j=1", "true " + header + `"m" k=<`}, frame(header+"\"m\" k=<\n", "\tv\n > j=1\n"))
}

func FuzzFramer(f *testing.F) {
	f.Add(opening+header+"\"m\" k=<\n\tv\n >\n"+end+"panic: x\n\ngoroutine 1 [a]:\n", 7)
	f.Add(stderr+"P "+header+"a\n"+stdout+"F b\n"+stderr+"F c\n==> a <==\n* "+opening, 50)
	f.Add(strings.ReplaceAll(opening+end+header+`"m" k="v" {"ts":1} `, "\n", " "), 9)
	f.Fuzz(func(t *testing.T, text string, step int) {
		runs := cut(text, max(step%4096, 16), true)
		require.Equal(t, text, strings.Join(runs, ""))
		frame(runs...)

		// Lines that arrive one by one are all handed on in the end.
		shared := entry.Framer{Shared: true, Emit: func(*entry.Entry) {}}
		for mark, line := range strings.Split(text, "\n") {
			shared.WriteBody(line, mark)
			shared.Hold(time.Unix(1, 0), time.Hour)
		}
		shared.Hold(time.Unix(1, 0), 0)
		require.False(t, shared.Waiting())
	})
}
