package pipeline_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const slowSyncInText = "2026-12-25 11:29:31.461716 W | wal: sync duration of 1.2s, expected less than 1s\n"

func countByService(out logtest.Output) map[string]int {
	counts := map[string]int{}
	for _, r := range out.Records {
		counts[logtest.Get(r.Resource, "service.name")]++
	}
	return counts
}

func TestEtcdIsToldFromTheAPIServerByItsContent(t *testing.T) {
	log := logtest.EtcdAmidAPIServer(t)
	out := logtest.Convert(t, log)
	assert.Equal(t, map[string]int{"kube-apiserver": 3, "etcd": strings.Count(log, "\n") - 3}, countByService(out))
	assert.Len(t, out.Spans, 1)
	assert.Len(t, out.SpansOfType("etcd"), 1, "the two lines of one call")
	assert.Zero(t, out.NotUnderstood)
}

func TestEveryWrapperGivesTheSameEtcdRecords(t *testing.T) {
	log := logtest.EtcdAmidAPIServer(t)
	want := logtest.Convert(t, log)
	for _, wrapper := range logtest.Wrappers {
		assert.Equal(t, want.RecordLines(), logtest.Convert(t, wrapper.Wrap(log)).RecordLines(), wrapper.Name)
	}
}

func TestAWrapperNamesTheServiceOfEtcdsLines(t *testing.T) {
	f := func(log, wantService string) {
		t.Helper()
		records := logtest.Convert(t, log).Records
		require.NotEmpty(t, records)
		last := records[len(records)-1]
		assert.Equal(t, wantService, logtest.Get(last.Resource, "service.name"))
		assert.Equal(t, "etcd.disk.slow_sync", last.EventName())
		assert.Equal(t, "1.2", logtest.Get(last.Attributes(), "etcd.duration"))
	}
	const slowSync = `{"level":"warn","ts":"2026-12-25T11:29:31.461Z","caller":"wal/wal.go:845","msg":"slow fdatasync","took":"1.2s"}` + "\n"
	const bareSlowSync = "Dec 25 11:29:31 n1 etcd[7]: sync duration of 1.2s, expected less than 1s\n"
	for _, line := range []string{slowSync, slowSyncInText} {
		f("Dec 25 11:29:31 n1 k3s[7]: "+line, "k3s")
		f("==> etcd [0123456789ab] <==\n"+line, "etcd")
		f("* ==> etcd [0123456789ab] <==\n* "+line, "etcd")
		f("2026-12-25T11:29:31.5Z stderr F "+line, "etcd")
		inK0s := `Dec 25 11:29:31 n1 k0s[7]: time="2026-12-25 11:29:31" level=info msg="` + strings.ReplaceAll(strings.TrimSpace(line), `"`, `\"`) + `" component=etcd`
		f(inK0s+" stream=stderr\n", "etcd")
		f(inK0s+"\n", "etcd")
	}
	f("Dec 25 11:29:30 n1 etcd[7]: ready to serve client requests\n"+bareSlowSync, "etcd")
}

func TestEtcdsTextTakesItsZoneAsKlogDoes(t *testing.T) {
	assert.Equal(t, "2026-12-25T11:29:31.461716Z", logtest.Convert(t, slowSyncInText).Records[0].Time())

	wrapped := "2026-12-25T05:59:31.5Z stderr F " + slowSyncInText
	assert.Equal(t, "2026-12-25T05:59:31.461716Z", logtest.Convert(t, wrapped).Records[0].Time())

	options := logtest.Options{Stdin: strings.NewReader(slowSyncInText), Clock: clock.Settings{Zone: time.FixedZone("", 3600)}}
	assert.Equal(t, "2026-12-25T10:29:31.461716Z", logtest.Run(t, options).Records[0].Time())
}
