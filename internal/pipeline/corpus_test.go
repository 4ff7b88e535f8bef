package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func TestFlattenedSeeds(t *testing.T) {
	out := logtest.Run(t, logtest.Options{}, logtest.Corpus(t, "seeds/apiserver-*.txt")...)
	severities, events := map[string]int{}, map[string]int{}
	for _, r := range out.Records {
		severities[r.SeverityText()]++
		events[r.EventName()]++
		if r.EventName() == "apiserver.webhook.failed_open" {
			events[logtest.Get(r.Attributes(), "apiserver.webhook.name")]++
		}
		if ips, ok := r.Attributes().Get("klog.clusterIPs"); ok {
			assert.Equal(t, pcommon.ValueTypeMap, ips.Type())
		}
	}
	assert.Equal(t, map[string]int{"INFO": 1027, "WARN": 196, "ERROR": 82}, severities)
	assert.Subset(t, events, map[string]int{
		"apiserver.webhook.failed_open": 72, "prometheusrulemutate.monitoring.coreos.com": 64, "apiserver.api_group.added": 485,
		"apiserver.service.ip_allocated": 160, "apiserver.quota.evaluator_added": 129, "apiserver.watch.encode_failed": 4, "apiserver.proxy.failed": 3,
	})
	t.Logf("%d of %d records have no event name", events[""], len(out.Records))
	assert.Less(t, events[""], len(out.Records)/20)

	assert.Len(t, out.SpansOfType("block"), 21)
	assert.Len(t, out.SpansOfType("nested"), 15)
	assert.Len(t, out.SpansOfType("step"), 29)
	first := out.Spans[0]
	assert.Equal(t, "ef6d134a4c514edb8ac71c536d673d1c", first.TraceID().String())
	assert.Equal(t, 789564769*time.Nanosecond, first.EndTimestamp().AsTime().Sub(first.StartTimestamp().AsTime()))
}

func TestSeedIsDatedByItsBlocks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.txt")
	require.NoError(t, os.WriteFile(path, []byte(logtest.Read(t, logtest.Corpus(t, "seeds/apiserver-1.txt")[0])), 0o600))
	require.NoError(t, os.Chtimes(path, time.Time{}, time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)))
	out := logtest.Run(t, logtest.Options{}, path)
	require.NotEmpty(t, out.Records)
	for _, r := range out.Records {
		require.Equal(t, "2026-04-07", r.Time()[:10])
	}
}

func TestBugReportLosesNoText(t *testing.T) {
	text := logtest.Read(t, logtest.Corpus(t, "seeds/kube-rs-client.txt")[0])
	out := logtest.Convert(t, text)
	var want []string
	for line := range strings.SplitSeq(text, "\n") {
		if strings.Contains(line, "kube::client: requesting") {
			line = "requesting"
		}
		if strings.TrimSpace(line) != "" {
			want = append(want, line)
		}
	}
	assert.Equal(t, want, out.Texts())
}

func TestMostProblemsInRealLogsHaveAnEventName(t *testing.T) {
	for _, path := range logtest.Corpus(t, "recorded/*.log") {
		problems, named := 0, 0
		for _, r := range logtest.Run(t, logtest.Options{}, path).Records {
			if r.SeverityNumber() >= plog.SeverityNumberWarn {
				if problems++; r.EventName() != "" {
					named++
				}
			}
		}
		t.Logf("%s: %d of %d", filepath.Base(path), named, problems)
		assert.GreaterOrEqual(t, 10*named, 9*problems, path)
	}
}

func TestOtherPeoplesLogsGiveASpanForEachBlock(t *testing.T) {
	for _, path := range logtest.Corpus(t, "public/*.log") {
		out := logtest.Run(t, logtest.Options{}, path)
		assert.Len(t, out.SpansOfType("block"), strings.Count(logtest.Read(t, path), "(total time: "), path)
		assert.Less(t, out.NotUnderstood, int64(10), path)
		assert.Zero(t, out.IncompleteBlocks, path)
	}
}
