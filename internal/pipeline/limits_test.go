package pipeline_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

const (
	header  = "I0407 00:52:13.503100       1 a.go:1] "
	opening = header + `Trace[1]: "Get" url:/x (07-Apr-2026 00:52:12.103) (total time: 1400ms):` + "\n"
)

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// In each case every § must come out, in a body or in the attribute klog.k.
func TestInputPastALimitPassesOnMarked(t *testing.T) {
	brackets := strings.Repeat("[", 100_000) + `"§"` + strings.Repeat("]", 100_000)
	for name, c := range map[string]struct {
		text string
		want limit.Name
	}{
		"a long line":         {header + strings.Repeat("§é", 1<<20), limit.EntrySize},
		"endless fragments":   {strings.Repeat("2026-04-07T00:52:13Z stderr P "+strings.Repeat("§", 4000)+"\n", 400), limit.EntrySize},
		"an endless value":    {header + "\"m\" k=<\n" + strings.Repeat("\t§ and so on\n", 200_000), limit.EntrySize},
		"an endless dump":     {"panic: x\n" + strings.Repeat("\ngoroutine 1 [running]:\nmain.f(§)\n", 100_000), limit.EntrySize},
		"an endless block":    {opening + strings.Repeat("Trace[1]: ---\"§\" 1ms (00:52:12.104)\n", 30_000), limit.BlockLength},
		"a deep block":        {opening + strings.Repeat("Trace[1]: [\"§\" 1ms (00:52:12.104)\n", 1000) + "Trace[1]: [1.4s] [1.4s] END", limit.BlockNest},
		"a deep value":        {header + `"m" k=` + brackets[100_000-40:100_004+40], limit.JSONShape},
		"a very deep value":   {header + `"m" k=` + brackets, limit.JSONShape},
		"a deep JSON line":    {`{"ts":1775523133503.1,"msg":"m","k":` + brackets + "}", limit.JSONShape},
		"a wide object":       {header + `"m" k={` + numbered(`"%d":"§",`, 50_000) + `"z":1}`, limit.JSONShape},
		"a long array":        {header + `"m" k=[` + strings.Repeat(`"§",`, 100_000) + `1]`, limit.JSONShape},
		"many long arrays":    {header + `"m" k="§"` + numbered(` k%d=[`+strings.Repeat("-1,", 49_000)+`1]`, 7), limit.JSONShape},
		"many pairs":          {header + `"m"` + numbered(` k%d="§"`, 50_000), limit.PairCount},
		"many JSON pairs":     {`{"ts":1775523133503.1,"msg":"m"` + numbered(`,"k%d":"§"`, 50_000) + "}", limit.PairCount},
		"bytes that are junk": {header + strings.Repeat("§\xff", 300_000), limit.EntrySize},
	} {
		t.Run(name, func(t *testing.T) {
			out := logtest.Run(t, logtest.Options{
				Stdin: strings.NewReader(c.text + "\n" + header + "after\n"), Record: record.Options{KeepOriginal: true},
			})
			kept, marks := 0, map[string]bool{}
			for _, r := range out.Records {
				kept += strings.Count(r.Text()+logtest.Get(r.Attributes(), "klog.k"), "§")
				marks[logtest.Get(r.Attributes(), "apiserver.log.limit")] = true
				require.LessOrEqual(t, len(r.Text()), limit.EntryBytes)
				require.True(t, utf8.ValidString(r.Text()))
				require.Less(t, (&plog.ProtoMarshaler{}).LogRecordSize(r.LogRecord), 3<<20)
			}
			assert.Equal(t, strings.Count(c.text, "§"), kept)
			assert.Contains(t, marks, string(c.want))
			assert.Positive(t, out.LimitsReached)
			assert.Contains(t, out.Texts()[max(len(out.Records)-2, 0):], "after")
		})
	}
}

func TestAFlattenedLogStreamsAtAnySize(t *testing.T) {
	const entries = 60_000
	out := logtest.Convert(t, numbered(strings.ReplaceAll(opening, "\n", " ")+"Trace[1]: [1.4s] [1.4s] END "+header+"\"entry\" n=%d ", entries/2))
	assert.Len(t, out.Records, entries)
	assert.Len(t, out.Spans, entries/2)
	assert.Zero(t, out.LimitsReached+out.NotUnderstood+out.IncompleteBlocks)

	// Wherever the last run starts, and though a line break follows it.
	for entries := 100; entries < 3000; entries += 97 {
		assert.Len(t, logtest.Convert(t, numbered(header+"entry %d ", entries)+"\n").Records, entries)
	}
}

// A cost that grew faster than these inputs would reach the test's timeout.
func TestManySmallHostileItems(t *testing.T) {
	const items = 20_000
	for _, format := range []string{"Trace[%d]: \"a\" u:\n", "Apr 07 00:52:13 h%d k3s[1]: " + opening, ` {"ts":%d,"a":[`, " Trace[%d]: x"} {
		assert.GreaterOrEqual(t, len(logtest.Convert(t, numbered(format, items)).Records), items-1, format)
	}
}

func TestAnEntryAtTheLimitIsWholeInItsWrapper(t *testing.T) {
	message := strings.Repeat("x", limit.EntryBytes-len(header))
	for _, wrapper := range logtest.Wrappers[:1] {
		out := logtest.Convert(t, wrapper.Wrap(header+"before\n"+header+message+"\n"+header+"after\n"))
		assert.True(t, assert.ObjectsAreEqual([]string{"before", message, "after"}, out.Texts()))
	}
}

func requireValid(t *testing.T, value pcommon.Value) {
	switch value.Type() {
	case pcommon.ValueTypeStr:
		require.True(t, utf8.ValidString(value.Str()), "%q", value.Str())
	case pcommon.ValueTypeMap:
		requireValidMap(t, value.Map())
	case pcommon.ValueTypeSlice:
		for _, element := range value.Slice().All() {
			requireValid(t, element)
		}
	}
}

func requireValidMap(t *testing.T, m pcommon.Map) {
	for key, value := range m.All() {
		require.True(t, utf8.ValidString(key), "%q", key)
		requireValid(t, value)
	}
}

// FuzzConvert holds the whole path to what OTLP and the span model require.
func FuzzConvert(f *testing.F) {
	for name := range forms {
		f.Add(logtest.Read(f, logtest.Testdata("forms/"+name)))
	}
	for _, wrapper := range logtest.Wrappers {
		f.Add(wrapper.Wrap(opening + "Trace[1]: [1.4s] [1.4s] END\n" + header + "\"m\" k=<\n\tv\n > j={\"a\":[1]}\n"))
	}
	for _, c := range recordCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The line break keeps the text from being taken for an archive.
		out := logtest.Convert(t, "\n\n"+strings.ReplaceAll(text, "ustar", ""))
		for _, r := range out.Records {
			requireValid(t, r.Body())
			requireValidMap(t, r.Attributes())
			requireValidMap(t, r.Resource)
		}
		for i, s := range out.Spans {
			require.True(t, utf8.ValidString(s.Name()+s.Status().Message()))
			requireValidMap(t, s.Attributes())
			require.LessOrEqual(t, s.StartTimestamp(), s.EndTimestamp())
			for j := i - 1; j >= 0 && !s.ParentSpanID().IsEmpty(); j-- {
				if parent := out.Spans[j]; parent.SpanID() == s.ParentSpanID() {
					require.LessOrEqual(t, parent.StartTimestamp(), s.StartTimestamp())
					require.LessOrEqual(t, s.EndTimestamp(), parent.EndTimestamp())
					break
				}
				require.Positive(t, j, "the parent of %s is missing", s.Name())
			}
		}
	})
}
