package pipeline_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"k8s.io/klog/v2"
	"k8s.io/utils/trace"
	"pgregory.net/rapid"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// TestMain seeds the property tests, so that a run can be repeated. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// captureKlog returns a function that reads back what the real klog has printed since the last call.
func captureKlog(t *testing.T) func(*rapid.T) logtest.Output {
	t.Cleanup(klog.CaptureState().Restore)
	flags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(flags)
	require.NoError(t, flags.Parse([]string{"-v=4", "-logtostderr=false", "-stderrthreshold=FATAL", "-one_output"}))
	var printed bytes.Buffer
	klog.SetOutput(&printed)
	return func(t *rapid.T) logtest.Output {
		defer printed.Reset()
		t.Log(printed.String())
		return logtest.Run(t, logtest.Options{Stdin: &printed, Clock: clock.Settings{Zone: time.Local}})
	}
}

func textOf(parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 6), func(s []string) string { return strings.Join(s, "") })
}

var (
	// Multi-line values are printed unescaped, and terminals' own characters are tidied away there.
	lineText = textOf("a", "é日", " ", `"`, `\`, "=", " k=v", "<", " >", "=<", "{", "]", "\t", "%s", "I0407 00:05:37.770433       1 a.go:1] ", "Trace[1]: ")
	anyLine  = rapid.OneOf(lineText, rapid.Map(rapid.String(), func(s string) string { return strings.ReplaceAll(s, "\n", "") }))
	pairKey  = rapid.StringMatching(`[a-zA-Z][a-zA-Z0-9_.-]{0,8}`)
)

// logged is a value for klog, and what its attribute must be.
type logged struct{ value, want any }

func loggedValue(t *rapid.T) logged {
	same := func(v any) logged { return logged{v, v} }
	switch rapid.IntRange(0, 10).Draw(t, "kind") {
	case 0:
		return same(rapid.Int64().Draw(t, "int"))
	case 1:
		return same(rapid.Bool().Draw(t, "bool"))
	case 2:
		return same(float64(rapid.Int32().Draw(t, "float")) + 0.25)
	case 3:
		d := time.Duration(rapid.Int64().Draw(t, "duration"))
		return logged{d, d.String()}
	case 4:
		lines := rapid.SliceOfN(lineText, 1, 4).Draw(t, "lines")
		return same(strings.Join(append(lines, "last"), "\n"))
	case 5:
		return logged{klog.KRef("kube-system", "a.b"), "kube-system/a.b"}
	case 6:
		text := anyLine.Draw(t, "bytes")
		return logged{[]byte(text), text}
	case 7:
		return same(nil)
	case 8:
		key, text := anyLine.Draw(t, "member"), rapid.String().Draw(t, "text")
		return same(map[string]any{key: []any{text, int64(1), nil, map[string]any{"b": true}}})
	case 9:
		text := anyLine.Draw(t, "error")
		return logged{errors.New(text), text}
	}
	return same(anyLine.Draw(t, "text"))
}

func TestWhatKlogPrintsComesBack(t *testing.T) {
	read := captureKlog(t)
	rapid.Check(t, func(t *rapid.T) {
		type call struct {
			message, severity string
			pairs             logtest.Attributes
		}
		var want, got []call
		before := time.Now().Truncate(time.Microsecond)
		for range rapid.IntRange(1, 4).Draw(t, "entries") {
			c := call{message: anyLine.Draw(t, "message"), severity: "INFO", pairs: logtest.Attributes{}}
			var arguments []any
			for _, key := range rapid.SliceOfNDistinct(pairKey, 0, 5, rapid.ID).Draw(t, "keys") {
				v := loggedValue(t)
				arguments, c.pairs["klog."+key] = append(arguments, key, v.value), v.want
			}
			if rapid.Bool().Draw(t, "isError") {
				c.severity = "ERROR"
				klog.ErrorS(nil, c.message, arguments...)
			} else {
				klog.InfoS(c.message, arguments...)
			}
			want = append(want, c)
		}
		for _, r := range read(t).Records {
			pairs := r.Attributes().AsRaw()
			require.Equal(t, "producers_test.go", pairs["code.file.path"])
			require.EqualValues(t, os.Getpid(), pairs["process.pid"])
			require.WithinRange(t, r.Timestamp().AsTime(), before, time.Now())
			for key := range pairs {
				if !strings.HasPrefix(key, "klog.") {
					delete(pairs, key)
				}
			}
			got = append(got, call{r.Text(), r.SeverityText(), pairs})
		}
		require.Equal(t, want, got)
	})
}

func TestWhatKlogPrintsUnstructuredComesBack(t *testing.T) {
	read := captureKlog(t)
	rapid.Check(t, func(t *rapid.T) {
		line := textOf("a", " ", `"`, `\`, "k=v", "{", "\t", "[-]")
		message := "x" + strings.Join(rapid.SliceOfN(line, 1, 4).Draw(t, "lines"), "y\n") + "z"
		klog.Warning(message)
		out := read(t)
		require.Equal(t, []string{message}, out.Texts())
		require.Equal(t, "WARN", out.Records[0].SeverityText())
	})
}

// item is a step or trace as it was recorded, with the times between which that happened.
type item struct {
	Name, Kind string
	Fields     map[string]string
	Children   []*item

	from, to time.Time
}

var (
	itemName   = rapid.Map(textOf("a", " b", `"`, `\`, "]", "\n", "é"), func(s string) string { return "x" + s })
	fieldValue = textOf("a", " ", ", ", ":", "(", ")", "]", `"`, "\nmore", " 5ms (00:00:00.000) x", " (total time: 1ms): x", "Trace[1]: x")
)

func drawItem(t *rapid.T, kind string) (*item, []trace.Field) {
	it := &item{Name: itemName.Draw(t, "name"), Kind: kind, Fields: map[string]string{}}
	var fields []trace.Field
	for i := range rapid.IntRange(0, 3).Draw(t, "fields") {
		key, value := fmt.Sprint("f", i), fieldValue.Draw(t, "value")
		fields, it.Fields["klog."+key] = append(fields, trace.Field{Key: key, Value: value}), value
	}
	return it, fields
}

func recordItems(t *rapid.T, tr *trace.Trace, parent *item, depth int) {
	for range rapid.IntRange(0, 3).Draw(t, "items") {
		time.Sleep(time.Duration(rapid.IntRange(0, 2).Draw(t, "sleep")) * time.Millisecond)
		kind := "step"
		if depth < 3 && rapid.Bool().Draw(t, "nests") {
			kind = "nested"
		}
		it, fields := drawItem(t, kind)
		parent.Children = append(parent.Children, it)
		if it.from = time.Now(); kind == "step" {
			tr.Step(it.Name, fields...)
			it.to = time.Now()
			continue
		}
		nested := tr.Nest(it.Name, fields...)
		it.to = time.Now()
		recordItems(t, nested, it, depth+1)
		nested.Log()
	}
}

func treeOf(spans []ptrace.Span, parent pcommon.SpanID) (items []*item) {
	for _, s := range spans {
		if s.ParentSpanID() != parent {
			continue
		}
		it := &item{Name: s.Name(), Kind: logtest.Get(s.Attributes(), "apiserver.span.type"), Fields: map[string]string{}}
		for key, value := range s.Attributes().All() {
			if strings.HasPrefix(key, "klog.") {
				it.Fields[key] = value.Str()
			}
		}
		// A step's clock is its end, and a trace's its start.
		if it.from = s.StartTimestamp().AsTime(); it.Kind == "step" {
			it.from = s.EndTimestamp().AsTime()
		}
		it.Children = treeOf(spans, s.SpanID())
		items = append(items, it)
	}
	return items
}

func requireSameTimes(t *rapid.T, want, got *item) {
	require.WithinRange(t, got.from, want.from.Add(-3*time.Millisecond), want.to.Add(3*time.Millisecond), want.Name)
	for i := range want.Children {
		requireSameTimes(t, want.Children[i], got.Children[i])
	}
}

func TestWhatTheTracePackagePrintsComesBack(t *testing.T) {
	read := captureKlog(t)
	rapid.Check(t, func(t *rapid.T) {
		root, fields := drawItem(t, "block")
		root.from = time.Now()
		tr := trace.New(root.Name, fields...)
		root.to = time.Now()
		recordItems(t, tr, root, 0)
		tr.Log()

		out := read(t)
		require.Len(t, out.Records, 1)
		got := treeOf(out.Spans, pcommon.SpanID{})
		wantJSON, _ := json.Marshal([]*item{root})
		gotJSON, _ := json.Marshal(got)
		require.JSONEq(t, string(wantJSON), string(gotJSON))
		requireSameTimes(t, root, got[0])
	})
}
