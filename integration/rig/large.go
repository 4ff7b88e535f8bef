package rig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// largeBytes leaves room for a header under an entry's limit of 1 MiB.
const largeBytes = 1<<20 - 1024

// largeSteps keeps a block under its limit of lines.
const largeSteps = 9_000

// largeEntries are near the limit, in the forms that grow most when they are parsed.
func largeEntries() []string {
	fill := strings.Repeat("x", largeBytes)
	step := `Trace[1]: ---"` + strings.Repeat("s", 70) + `" 0ms (00:52:23.900)` + "\n"
	var lists strings.Builder
	for i := range 7 {
		fmt.Fprintf(&lists, " list%d=[%s1]", i, strings.Repeat("-1,", 49_000))
	}
	return []string{
		`"Large"` + lists.String(),
		fill,
		`"Large" text="` + fill + `"`,
		`"Large" list=[` + strings.Repeat(`"0123456789abcdefg",`, 49_000) + `""]`,
		`Failed calling webhook, failing open a.example.com: failed calling webhook "a.example.com": ` + fill,
		`"HTTP" verb="GET" URI="/api/v1/namespaces/` + fill + `/pods" latency="1s" userAgent="rig" audit-ID="a" srcIP="10.0.0.1:1" resp=200`,
		`Trace[2]: "Get" url:/api/v1/namespaces/` + fill + `/pods,verb:GET (07-Apr-2026 00:52:23.300) (total time: 700ms):` + "\nTrace[2]: [700ms] [700ms] END",
		`Trace[1]: "List" (07-Apr-2026 00:52:23.300) (total time: 700ms):` + "\n" + strings.Repeat(step, largeSteps) + "Trace[1]: [700ms] [700ms] END",
	}
}

// CheckLargeEntries writes entries near the size limit, many times what one gRPC message holds,
// and requires that each arrives whole at output.
func CheckLargeEntries(t testing.TB, log *Log, output *harness.Output, collectors ...*Collector) {
	t.Helper()
	const rounds = 2
	entries := largeEntries()
	var text strings.Builder
	for i := range rounds * len(entries) {
		fmt.Fprintf(&text, "I0407 00:52:24.%06d       1 rig.go:%d] %s\n", i, i+1, entries[i%len(entries)])
	}
	log.Append(text.String() + "I0407 00:52:25.000000       1 rig.go:999] last\n")
	wantRecords := rounds*len(entries) + 1
	wantSpans := rounds * (2 + largeSteps)
	Eventually(t, "the large entries", func() bool {
		for _, c := range collectors {
			require.NotRegexp(t, "\t(warn|error)\t", c.Log())
		}
		return len(output.Records()) >= wantRecords && len(output.Spans()) >= wantSpans
	})
	lines := map[int64]bool{}
	for _, record := range output.Records() {
		line, _ := record.Attributes().Get("code.line.number")
		lines[line.Int()] = true
		_, isPiece := record.Attributes().Get(incomplete)
		assert.False(t, isPiece, "entry %d is a piece", line.Int())
		size := len(record.Body().AsString())
		for _, value := range record.Attributes().All() {
			size += len(value.AsString())
		}
		if line.Int() != 999 {
			assert.Greater(t, size, largeBytes*8/10, "entry %d lost text", line.Int())
		}
	}
	assert.Len(t, lines, wantRecords)
	assert.Len(t, output.Spans(), wantSpans)
}
