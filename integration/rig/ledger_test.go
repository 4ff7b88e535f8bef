package rig

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

// Every delivery test rests on the ledger, so this shows it each kind of fault.
func TestLedgerNoticesFaults(t *testing.T) {
	written := &Ledger{}
	log := NewLog(t, written, t.TempDir())
	log.Write(len(cycle))
	converted, err := exec.Command(harness.Command, "convert", log.Path).Output()
	require.NoError(t, err)
	output := harness.ReadJSON(t, converted)

	f := func(want string, spoilRecord func(plog.LogRecord), spoilSpan func(ptrace.Span)) {
		t.Helper()
		ledger := written.Twin()
		require.Equal(t, Tally{Records: Count{Missing: 20}, Spans: Count{Missing: 3}}, ledger.Tally())
		resource := ptrace.NewResourceSpans().Resource()
		for _, record := range output.Records() {
			ledger.addRecord(record)
		}
		for _, span := range output.Spans() {
			ledger.addSpan(resource, span)
		}
		require.Equal(t, Tally{Records: Count{Arrived: 20}, Spans: Count{Arrived: 3}}, ledger.Tally())
		require.Empty(t, ledger.Problems())

		record, span := plog.NewLogRecord(), ptrace.NewSpan()
		output.Records()[19].CopyTo(record)
		output.Spans()[0].CopyTo(span)
		spoilRecord(record)
		spoilSpan(span)
		ledger.addRecord(record)
		ledger.addSpan(resource, span)
		if want == "" {
			assert.Empty(t, ledger.Problems())
			assert.Equal(t, Tally{Count{Arrived: 20, Duplicates: 1}, Count{Arrived: 3, Duplicates: 1}}, ledger.Tally())
			return
		}
		require.Len(t, ledger.Problems(), 1)
		assert.Contains(t, ledger.Problems()[0], want)
	}
	sameRecord, sameSpan := func(plog.LogRecord) {}, func(ptrace.Span) {}
	f("", sameRecord, sameSpan)
	f("never written", func(r plog.LogRecord) { r.Attributes().PutInt("klog.n", 20) }, sameSpan)
	f("not as written", func(r plog.LogRecord) { r.Attributes().PutStr("klog.text", "entry") }, sameSpan)
	f("not as written", func(r plog.LogRecord) { r.SetTimestamp(1) }, sameSpan)
	f("differs", func(r plog.LogRecord) { r.SetSpanID([8]byte{1}) }, sameSpan)
	f("in pieces", func(r plog.LogRecord) { r.Attributes().PutBool(incomplete, true) }, sameSpan)
	f("never written", sameRecord, func(s ptrace.Span) { s.SetName("other") })
	f("differs", sameRecord, func(s ptrace.Span) { s.SetSpanID([8]byte{1}) })
}
