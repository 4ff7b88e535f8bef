package entry_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

const (
	traceHeader = "I0407 00:52:13.503100       1 trace.go:236] "
	fatal       = "F0407 00:52:13.000001       1 main.go:1] etcd data corrupted\n"
	realEntry   = header + `"real" k="v"` + "\n"

	realTimes    = " (07-Apr-2026 00:52:12.103) (total time: 1400ms):\n"
	forgedTimes  = " (07-Apr-2019 00:52:12.000) (total time: 1ms):\n"
	forgedOld    = " (started: 2020-01-21 10:00:00.1 +0000 UTC m=+1.0) (total time: 1ms):\n"
	forgedStep   = " 1ms (00:52:12.104)\n"
	otherOpening = traceHeader + `Trace[2]: "Get" url:/api/v1/b`

	// cutBlock has lost all but its first line.
	cutBlock = traceHeader + `Trace[9]: "Get" url:/api/v1/a` + realTimes
)

// blockNaming returns the block of a request for an object. Its name is in the first line and in a nested trace.
func blockNaming(name string) string {
	return traceHeader + `Trace[614]: "Update" url:/api/v1/namespaces/a/configmaps/` + name + ",user-agent:curl,client:10.0.0.1" + realTimes +
		`Trace[614]: ["GuaranteedUpdate etcd3" audit-id:,key:/configmaps/a/` + name + ",type:*core.ConfigMap 1399ms (00:52:12.104)]\n" +
		"Trace[614]: [1.4s] [1.4s] END\n"
}

// hostileNames imitate entries in each way that could take a block apart.
var hostileNames = map[string]string{
	"entries":                 "a\n" + fatal + "x",
	"the first line's end":    "a" + forgedTimes + fatal + "x",
	"that end, a line later":  "a\nb" + forgedTimes + fatal + "x",
	"an old block's times":    "a" + forgedOld + fatal + "x",
	"those, a line later":     "a\nb" + forgedOld + fatal + "x",
	"a step's end":            "a" + forgedStep + fatal + "x",
	"a whole block":           "a" + forgedTimes + otherOpening + realTimes + "Trace[2]: [1.4s] [1.4s] END\n" + fatal + "x",
	"another writer's block":  "a" + forgedTimes + fatal + otherOpening,
	"that, with the time":     "a" + realTimes + fatal + otherOpening,
	"another writer's step":   "a" + forgedStep + fatal + `Trace[2]: ---"step" k:v`,
	"a crash":                 "a" + forgedTimes + "panic: boom\n\ngoroutine 1 [running]:\nx",
	"a value":                 "a" + forgedTimes + header + "\"m\" err=<\n\tx",
	"a JSON entry":            "a" + forgedTimes + `{"ts":1,"msg":"m"}` + "\nx",
	"a cut audit event":       "a" + forgedTimes + fatal + `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","x":"` + "\nx",
	"an audit event's end":    "a" + forgedTimes + fatal + `x"},"requestReceivedTimestamp":"2026-04-07T00:52:12.000000Z","stageTimestamp":"`,
	"a banner":                "a\n==> etcd <==\n" + fatal + "x",
	"a banner after the end":  "a" + forgedTimes + "==> etcd <==\n" + fatal + "x",
	"a prefix":                "a" + forgedTimes + "app-1 | " + fatal + "x",
	"the CRI wrapper":         "a" + forgedTimes + stderr + "F " + fatal + "x",
	"a CRI fragment":          "a" + forgedTimes + fatal + stderr + "P x",
	"the start of a document": "a" + forgedTimes + fatal + "{\n  \"events\": [\nx",
	"10 entries":              "a" + forgedTimes + strings.Repeat(fatal, 10) + "x",
	"40 entries":              "a" + forgedTimes + strings.Repeat(fatal, 40) + "x",
	"400 entries":             "a" + forgedTimes + strings.Repeat(fatal, 400) + "x",
}

// whole is how frame shows entries that are not Incomplete.
func whole(texts ...string) (entries []string) {
	for _, text := range texts {
		entries = append(entries, "false "+strings.TrimSuffix(text, "\n"))
	}
	slices.Sort(entries)
	return entries
}

// frameBatches reads each line as a batch of its own, as the processor may get them.
func frameBatches(log string) (entries []string) {
	f := entry.Framer{Shared: true, Emit: func(e *entry.Entry) { entries = append(entries, fmt.Sprint(e.Incomplete, " ", e.Text)) }}
	for mark, line := range slices.Collect(strings.Lines(log)) {
		f.WriteBody(line, mark)
		f.Hold(time.Unix(1, 0), time.Hour)
	}
	slices.Sort(entries)
	return entries
}

func TestANameStaysInsideItsBlock(t *testing.T) {
	wrappers := map[string]func(string) string{
		"none":           func(log string) string { return log },
		"CRI":            logtest.Wrapper{Line: logtest.CRI(16<<10, time.UTC)}.Wrap,
		"CRI fragments":  logtest.Wrapper{Line: logtest.CRI(100, time.UTC)}.Wrap,
		"unknown prefix": logtest.Wrapper{Line: func(_ time.Time, line string) string { return "api-1 | " + line }}.Wrap,
	}
	for imitated, name := range hostileNames {
		block := blockNaming(name)
		want := whole(realEntry, block, realEntry)
		for wrapper, wrap := range wrappers {
			t.Run(imitated+"/"+wrapper, func(t *testing.T) {
				log := wrap(realEntry + block + realEntry)
				assert.Equal(t, want, frame(log), "one run")
				assert.Equal(t, want, frame(cut(log, max(len(log)/40, 1), true)...), "a file that grows")
				assert.Equal(t, want, frameBatches(log), "a batch for each line")
			})
		}
	}
}

func TestANameForgesNothingUnderAnyWrapper(t *testing.T) {
	for imitated, name := range hostileNames {
		for _, wrapper := range logtest.Wrappers {
			out := logtest.Convert(t, wrapper.Wrap(realEntry+blockNaming(name)+realEntry))
			assert.Len(t, out.Records, 3, "%s under %s", imitated, wrapper.Name)
			assert.Len(t, out.Spans, 2, "%s under %s", imitated, wrapper.Name)
		}
	}
}

func TestAStepsErrorStaysInsideItsBlock(t *testing.T) {
	for _, text := range []string{"a\n" + fatal + "x", "a" + forgedStep + fatal + "x"} {
		block := opening + `Trace[1]: ---"Write to database call failed" len:2,err:` + text + " 1399ms (00:52:13.502)\n" + end
		assert.Equal(t, whole(block), frame(block))
		assert.Equal(t, whole(block), frameBatches(block))
	}
}

func TestAnAuditEventInsideABlockLosesItsObjects(t *testing.T) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1",`
	for _, key := range []string{"requestObject", "responseObject"} {
		log := blockNaming("a\n" + event + `"` + key + `":{"data":{"k":"U0VDUkVU"}}}` + "\nx")
		assert.Equal(t, whole(blockNaming("a\n"+event+"...\nx")), frame(log))
	}
}

func TestACutEventAfterACutBlockIsStillWithheld(t *testing.T) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"1","requestObject":{"data":{"k":"U0VDUkVU`
	out := logtest.Convert(t, cutBlock+event+"\n"+realEntry)
	assert.Len(t, out.Records, 3)
	assert.NotContains(t, strings.Join(out.RecordLines(), "\n"), "U0VDUkVU")
}

func TestNoRunEndsInsideAName(t *testing.T) {
	block := blockNaming("a" + forgedTimes + strings.Repeat(fatal, 4*1000) + "x")
	log := strings.Repeat(realEntry, 500) + block + realEntry
	runs := cut(log, len(log), true)
	require.Greater(t, len(runs), 2)
	entries := frame(runs...)
	assert.Len(t, entries, 502)
	assert.True(t, slices.Contains(entries, whole(block)[0]))
}

func TestABlockThatWasCutSwallowsNothing(t *testing.T) {
	hostile := blockNaming(hostileNames["40 entries"])
	piece := "true " + strings.TrimSuffix(cutBlock, "\n")
	f := func(after ...string) {
		t.Helper()
		assert.Equal(t, append(whole(after...), piece), frame(cutBlock+strings.Join(after, "")))
	}
	f(realEntry, fatal)
	f(realEntry, opening+end)
	f(realEntry, hostile, realEntry)
	f("==> etcd <==\n", realEntry)
	f(slices.Repeat([]string{realEntry}, limit.BlockLines+10)...)
}

func TestEntriesAmongABlocksLinesAreNotItsText(t *testing.T) {
	const cutEnd = "Trace[9]: [1.4s] [1.4s] END\n"
	assert.Equal(t, whole(cutBlock+cutEnd, realEntry), frame(cutBlock+realEntry+cutEnd))

	other := otherOpening + " (07-Apr-2026 00:52:12.603) (total time: 900ms):\n"
	const otherEnd = "Trace[2]: [900ms] [900ms] END\n"
	assert.Equal(t, whole(cutBlock+cutEnd, realEntry, other+otherEnd), frame(cutBlock+realEntry+other+cutEnd+otherEnd))

	step := `Trace[9]: ---"step" len:1` + forgedStep
	otherStep := `Trace[2]: ---"step" len:1` + forgedStep
	assert.Equal(t, whole(cutBlock+step+cutEnd, other+otherStep+otherEnd), frame(cutBlock+other+step+otherStep+cutEnd+otherEnd))
}

func TestEntriesAfterACutBlockWaitOnlySoLong(t *testing.T) {
	waiting := cutBlock + strings.Repeat(realEntry, 999)
	assert.Zero(t, entry.Cut([]byte(waiting), true))
	assert.Equal(t, len(waiting+realEntry), entry.Cut([]byte(waiting+realEntry), true))

	emitted := 0
	pipe := entry.Framer{Emit: func(*entry.Entry) { emitted++ }}
	pipe.WriteRun(waiting + realEntry)
	pipe.Pause()
	assert.GreaterOrEqual(t, emitted, 1000)

	emitted = 0
	shipped := entry.Framer{Shared: true, Emit: pipe.Emit}
	shipped.WriteBody(cutBlock+realEntry, 0)
	shipped.Hold(time.Unix(1, 0), time.Second)
	assert.Zero(t, emitted)
	shipped.Hold(time.Unix(2, 0), time.Second)
	assert.Equal(t, 2, emitted)
}

func TestAFragmentThatACutBlockDeferredIsHandedOnWithIt(t *testing.T) {
	var texts []string
	f := entry.Framer{Shared: true, Emit: func(e *entry.Entry) { texts = append(texts, e.Text+"\n") }}
	f.WriteBody(cutBlock+stderr+"P "+realEntry, 0)
	f.Hold(time.Unix(1, 0), 0)
	assert.Equal(t, []string{cutBlock, realEntry}, texts)
	assert.False(t, f.Waiting())
}

func TestALogOfFirstLinesKeepsThemAll(t *testing.T) {
	const blocks = 3 * limit.BlockLines
	var log strings.Builder
	for i := range blocks {
		log.WriteString(strings.Replace(cutBlock, "[9]", fmt.Sprintf("[%d]", i), 1))
	}
	assert.Len(t, frame(cut(log.String(), log.Len(), true)...), blocks)
}

func TestANameDoesNotDateTheLog(t *testing.T) {
	out := logtest.Convert(t, realEntry+blockNaming(hostileNames["the first line's end"]))
	require.Len(t, out.Records, 2)
	assert.Equal(t, "2026-04-07T00:52:13.5031Z", out.Records[0].Time())
}
