package record_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
	"github.com/apiserverlog/apiserverlog/internal/otlp/span"
	"github.com/apiserverlog/apiserverlog/internal/read"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// path returns a function that takes a run through the work of all three components.
func path() func(run string) {
	var parser record.Parser
	return func(run string) {
		now := time.Now()
		reader := read.New("", read.State{Clock: clock.Guess(now)})
		defer reader.Recycle()
		reader.WriteRun(run)
		reader.Flush()
		for batch := range reader.AllBatches() {
			logs := record.Entries(batch, now)
			resource := logs.ResourceLogs().At(0)
			parser.ParseEntries(resource.Resource(), resource.ScopeLogs().At(0), clock.Settings{}, now)
			span.Options{FromAudit: true, MinDuration: time.Second}.FromLogs(logs)
		}
	}
}

// pdata allocates for the record, its map, its body before and after, and each value.
// The parsers should add nothing to an ordinary line.
func TestAllocationsForEachEntry(t *testing.T) {
	const entries = 500
	for message, most := range map[string]float64{
		`a message that has no event`:                    7,
		`Adding GroupVersion apps v1 to ResourceManager`: 9,
		`"Starting controller" name="a" n=1`:             10,
		`"HTTP" verb="GET" URI="/api/v1/namespaces/a/pods/p" latency="1ms" userAgent="k" audit-ID="ef6d134a-4c51-4edb-8ac7-1c536d673d1c" srcIP="10.0.0.7:1" resp=200`: 29,
		`Trace[1]: "Get" url:/api/v1/pods,user-agent:k,client:c (07-Apr-2026 00:52:12.103) (total time: 1400ms):` + "\n" +
			`Trace[1]: ---"About to write a response" 1399ms (00:52:13.502)` + "\nTrace[1]: [1.4s] [1.4s] END": 50,
	} {
		run, read := strings.Repeat(logtest.Wrappers[0].Wrap("I0407 00:52:13.503100       1 a.go:1] "+message+"\n"), entries), path()
		assert.LessOrEqual(t, testing.AllocsPerRun(5, func() { read(run) })/entries, most+0.2, message)
	}
}

// BenchmarkJSONReaders checks each line of an audit log and visits every value in it.
func BenchmarkJSONReaders(b *testing.B) {
	log := logtest.Read(b, logtest.Testdata("recorded/v1.29.4-oracle.audit.jsonl"))
	each := func(read func(line string) bool) func(*testing.B) {
		return func(b *testing.B) {
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				for line := range strings.Lines(log) {
					if !read(line) {
						b.Fatal("not JSON:", line)
					}
				}
			}
		}
	}
	var visit func(_, value gjson.Result) bool
	visit = func(_, value gjson.Result) bool {
		if value.Type == gjson.JSON {
			value.ForEach(visit)
		}
		return true
	}
	b.Run("gjson", each(func(line string) bool {
		object, ok := jsontext.Object(line)
		return ok && visit(object, object)
	}))
	b.Run("encoding-json", each(func(line string) bool {
		var object map[string]any
		return json.Unmarshal([]byte(line), &object) == nil
	}))
}
