// Package logtest helps tests read logs and compare what comes out.
package logtest

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/otlp"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// Testdata returns the path of a file in the repository's testdata folder.
func Testdata(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", "testdata", name)
}

// Corpus returns the files that a glob matches in the folder that APISERVERLOG_CORPUS
// names, which holds logs that may not be redistributed. It skips the test if that is unset.
func Corpus(t testing.TB, glob string) []string {
	t.Helper()
	folder := os.Getenv("APISERVERLOG_CORPUS")
	if folder == "" {
		t.Skip("APISERVERLOG_CORPUS is not set")
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(Testdata(".."), folder)
	}
	paths, err := filepath.Glob(filepath.Join(folder, glob))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no %s in %s", glob, folder)
	return paths
}

// Read returns a file's text.
func Read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// Attributes are a map's values as Go types.
type Attributes = map[string]any

// Record is a log record with its resource.
type Record struct {
	plog.LogRecord
	Resource pcommon.Map
}

// Text returns the record's body.
func (r Record) Text() string { return r.Body().AsString() }

// Time returns the record's timestamp in RFC 3339.
func (r Record) Time() string { return r.Timestamp().AsTime().Format(time.RFC3339Nano) }

// Output is all that a pipeline gave.
type Output struct {
	Records []Record
	Spans   []ptrace.Span
	pipeline.Summary
}

// Gather flattens batches.
func Gather(logs []plog.Logs, traces []ptrace.Traces) Output {
	var o Output
	for _, batch := range logs {
		for _, resource := range batch.ResourceLogs().All() {
			for _, scope := range resource.ScopeLogs().All() {
				for _, r := range scope.LogRecords().All() {
					o.Records = append(o.Records, Record{r, resource.Resource().Attributes()})
				}
			}
		}
	}
	for _, batch := range traces {
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, s := range scope.Spans().All() {
					o.Spans = append(o.Spans, s)
				}
			}
		}
	}
	return o
}

// Options are the command's flags and its standard input.
type Options struct {
	Stdin  io.Reader
	Clock  clock.Settings
	Record record.Options
}

// Convert reads a log as the command reads its standard input.
func Convert(t require.TestingT, text string) Output {
	return Run(t, Options{Stdin: strings.NewReader(text)})
}

// Run reads files, or with none o.Stdin, as the command does.
func Run(t require.TestingT, o Options, paths ...string) Output {
	inputs, err := input.Find(paths, o.Stdin)
	require.NoError(t, err)
	var logs []plog.Logs
	var traces []ptrace.Traces
	summary, err := otlp.Convert(context.Background(), pipeline.Source{Inputs: inputs, Clock: o.Clock}, o.Record, func(b otlp.Batch) error {
		logs = append(logs, b.Logs)
		traces = append(traces, b.Traces)
		return nil
	})
	require.NoError(t, err)
	output := Gather(logs, traces)
	output.Summary = summary
	return output
}

// Get returns an attribute as text, or "".
func Get(m pcommon.Map, key string) string {
	if value, ok := m.Get(key); ok {
		return value.AsString()
	}
	return ""
}

// Texts returns the records' bodies.
func (o Output) Texts() []string {
	var texts []string
	for _, r := range o.Records {
		texts = append(texts, r.Text())
	}
	return texts
}

// SpansOfType returns the spans that have an apiserver.span.type.
func (o Output) SpansOfType(spanType string) []ptrace.Span {
	return slices.DeleteFunc(slices.Clone(o.Spans), func(s ptrace.Span) bool {
		return Get(s.Attributes(), "apiserver.span.type") != spanType
	})
}

// SpanLines prints all that each span has, sorted, so that two outputs can be compared.
func (o Output) SpanLines() []string {
	var lines []string
	for _, s := range o.Spans {
		lines = append(lines, fmt.Sprint(s.TraceID(), s.SpanID(), s.ParentSpanID(), s.Name(), s.Kind(),
			s.StartTimestamp(), s.EndTimestamp(), s.Status().Code(), s.Status().Message(), s.Attributes().AsRaw()))
	}
	slices.Sort(lines)
	return lines
}

// RecordLines prints each record, sorted, without what only its wrapper gives it.
func (o Output) RecordLines() []string {
	var lines []string
	for _, r := range o.Records {
		attributes := r.Attributes().AsRaw()
		at := r.Timestamp()
		delete(attributes, "apiserver.log.prefix")
		if _, located := attributes["code.file.path"]; !located {
			at = 0
		}
		lines = append(lines, fmt.Sprint(at, r.SeverityText(), r.EventName(), r.TraceID(), r.SpanID(), r.Text(), attributes))
	}
	slices.Sort(lines)
	return lines
}

// Timeline prints the spans as "name start+length", in time since the first one's start.
func (o Output) Timeline() []string {
	var lines []string
	for _, s := range o.Spans {
		start := time.Duration(s.StartTimestamp() - o.Spans[0].StartTimestamp())
		lines = append(lines, fmt.Sprintf("%s %v+%v", s.Name(), start, time.Duration(s.EndTimestamp()-s.StartTimestamp())))
	}
	return lines
}
