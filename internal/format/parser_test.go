package format_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	httpLine   = `I0407 00:52:13.000000       1 httplog.go:132] "HTTP" verb="GET" URI="/api/v1/pods" latency="1s" userAgent="kubectl" resp=200`
	auditEvent = `{"kind":"Event","auditID":"a","stage":"ResponseComplete","verb":"list","requestURI":"/api/v1/pods","stageTimestamp":"2024-04-07T00:52:12Z"}`
)

func clockIn2026() *clock.Clock {
	now := time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	return &clock.Clock{Evidence: clock.Guess(now), Now: now}
}

// One Parser reads all the entries, so whatever it kept of one would show in the next.
func TestEachEntryGetsItsForm(t *testing.T) {
	var p format.Parser
	f := func(text string, form format.Form, severity format.Severity, message string) {
		t.Helper()
		parsed := p.Parse(text, clockIn2026(), clock.Stamp{})
		assert.Equal(t, text, parsed.Text)
		assert.Equal(t, form, parsed.Form, text)
		assert.Equal(t, severity, parsed.Severity, text)
		assert.Equal(t, message, parsed.Message)
		assert.Equal(t, form == format.FormBlock, parsed.Block != nil, text)
		assert.Equal(t, form == format.FormRequest, parsed.HTTP != nil, text)
		assert.Equal(t, form == format.FormAudit, parsed.Audit != nil, text)
	}
	const block = "Trace[7]: \"Get\" url:/api (07-Apr-2026 00:52:12.000) (total time: 600ms):\nTrace[7]: [600ms] [600ms] END"
	f("I0407 00:52:13.000000       1 trace.go:236] "+block, format.FormBlock, format.Info, block)
	f(httpLine, format.FormRequest, format.Info, "HTTP")
	f(auditEvent, format.FormAudit, format.Info, "list /api/v1/pods")
	f("W0407 00:52:13.000000       1 a.go:7] plain", format.FormText, format.Warn, "plain")
	f(`E0407 00:52:13.000000       1 a.go:7] "quoted" err="boom"`, format.FormStructured, format.Error, "quoted")
	f(`{"ts":1775523133000.5,"caller":"a.go:7","msg":"in JSON","v":0}`, format.FormJSON, format.Info, "in JSON")
	f(`time="2026-04-07T00:52:12Z" level=warning msg=stopping`, format.FormOther, format.Warn, "stopping")
	f("panic: boom", format.FormDump, format.Fatal, "panic: boom")
	f(`{"cut":`, format.FormUnknown, format.NoSeverity, `{"cut":`)
	f("", format.FormUnknown, format.NoSeverity, "")
}

func TestAFullDateGivesLaterEntriesTheirYear(t *testing.T) {
	var p format.Parser
	assert.True(t, p.Parse(httpLine, clockIn2026(), clock.Stamp{}).YearIsGuessed)

	c := clockIn2026()
	p.Parse(auditEvent, c, clock.Stamp{})
	parsed := p.Parse(httpLine, c, clock.Stamp{})
	assert.False(t, parsed.YearIsGuessed)
	assert.Equal(t, time.Date(2024, time.April, 7, 0, 52, 13, 0, time.UTC).UnixNano(), parsed.Time)
}

func TestACloneOutlivesTheNextEntry(t *testing.T) {
	var p format.Parser
	clone := p.Parse(httpLine, clockIn2026(), clock.Stamp{}).Clone()
	p.Parse(`I0407 00:52:14.000000       1 httplog.go:132] "HTTP" verb="PUT" URI="/other" latency="2s" resp=500`, clockIn2026(), clock.Stamp{})
	assert.Equal(t, "GET", clone.Pairs.Get("verb"))
	assert.Equal(t, 200, clone.HTTP.Status)
}

func TestTrailingSpacesChangeNoEventOfEtcd(t *testing.T) {
	var p format.Parser
	for line := range strings.Lines(logtest.Read(t, logtest.Testdata("etcd/v3.4-text.log"))) {
		line = strings.TrimSuffix(line, "\n")
		want := p.Parse(line, clockIn2026(), clock.Stamp{}).Clone()
		padded := p.Parse(line+"  ", clockIn2026(), clock.Stamp{}).Clone()
		assert.Equal(t, want.Event, padded.Event, line)
		assert.Equal(t, want.Details, padded.Details, line)
	}
}
