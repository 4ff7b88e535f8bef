package envelope

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFromPath(t *testing.T) {
	scheduler := Origin{Service: "kube-scheduler", Namespace: "kube-system", Pod: "p", Container: "kube-scheduler"}
	assert.Equal(t, scheduler, FromPath("/var/log/containers/p_kube-system_kube-scheduler-0a1b.log"))
	assert.Equal(t, scheduler, FromPath("namespaces/kube-system/pods/p/kube-scheduler/kube-scheduler/logs/current.log"))
	scheduler.PodUID = "0a1b"
	assert.Equal(t, scheduler, FromPath("/var/log/pods/kube-system_p_0a1b/kube-scheduler/0.log.20260407-005213.gz"))
	assert.Equal(t, Origin{Service: "kubelet"}, FromPath("dump/kubelet.log"))
	assert.Equal(t, Origin{}, FromPath("etcd-outage.log"))
	assert.Equal(t, Origin{Service: "ingress-1", Namespace: "kube-system", Pod: "ingress-1"}, FromPath("kube-system/ingress-1/logs.txt"))
}

func TestServiceOfUnit(t *testing.T) {
	for unit, want := range map[string]string{
		"k8s.kube-apiserver": "kube-apiserver", "snap.k8s.kube-scheduler.service": "kube-scheduler", "docker": "", "dockerd": "dockerd",
		"microk8s.daemon-apiserver": "kube-apiserver", "microk8s.daemon-apiserver-kicker": "microk8s.daemon-apiserver-kicker",
	} {
		assert.Equal(t, want, ServiceOfUnit(unit), unit)
	}
}

func TestTextThatOnlyResemblesAWrapperIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"2026-04-07T00:52:13Z something happened", "2026-04-07T00:52:13Z stderr Failed", "Aug 26 21:58:24.115 INFO app: hello",
		"[pod/x] hello", "kube-apiserver is down", "EVENTS\tnone",
	} {
		line := Line{Text: text}
		line.Unwrap()
		assert.Equal(t, Line{Text: text}, line)
	}
	for _, text := range []string{`{"message":"hello"}`, `{"kind":"EventList","items":[{"message":"Pulled"}],"events":1}`, `{"log":"a"}`, `[1]`} {
		lines, rest := CutDocument(text)
		assert.Empty(t, lines)
		assert.Equal(t, text, rest)
	}
}

func TestJournalBytes(t *testing.T) {
	lines, _ := CutDocument(`{"MESSAGE":[104,27,105],"_SYSTEMD_UNIT":"kubelet.service","__REALTIME_TIMESTAMP":"1775523133503100"}`)
	assert.Equal(t, []Line{{Text: "h\x1bi", Time: 1775523133503100000, Origin: Origin{Service: "kubelet"}, Wrapped: true}}, lines)
}

func TestTidyKeepsEscapesThatAreNotColours(t *testing.T) {
	assert.Equal(t, "a\x1b[2Jb\x1b]0;c", Tidy("\uFEFF\x1b[1;31ma\x1b[0m\x1b[2Jb\x1b]0;c\r"))
}

func FuzzParseUTC(f *testing.F) {
	for _, seed := range []string{"2026-04-07T00:52:13.503187654Z", "2024-12-31T23:59:59.5Z", "2023-02-29T00:00:00.0Z", "2026-04-07T00:52:1x.5Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, ok := parseUTC(text); ok {
			want, err := time.Parse(time.RFC3339, text)
			require.NoError(t, err)
			require.Equal(t, want.UnixNano(), got)
		}
	})
}

func FuzzUnwrap(f *testing.F) {
	for _, seed := range []string{
		"2026-04-07T00:52:13.5Z stderr P x", "[pod/a/b] 2026-04-07T00:52:13.503187654Z x", "Apr  7 00:52:13 h k3s[1]: x",
		"EVENTS\t1\t1\ts\tx\t1775523133503", "a-1 b Trace[1]: x", "==> a [b] <==",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := Line{Text: text}
		line.Unwrap()
		line.CutPrefix(PrefixLen(line.Text))
		FromBanner(text)
		FromPath(text)
		require.True(t, strings.Contains(text, line.Text) || strings.Contains(text, "#011"))
	})
}

func FuzzDocument(f *testing.F) {
	for _, seed := range []string{
		`{"log":"x\n","stream":"stderr","time":"2026-04-07T00:52:13Z"}`, `{"logStream":"a-1","logEvents":[{"id":"1","timestamp":1775523133503,"message":"x"}]} rest`,
		`{"records":[{"category":"a","properties":{"log":"x"}}]}`, `[{"textPayload":"x","timestamp":"2026-04-07T00:52:13Z","sourceLocation":{"file":"a"}}]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, rest := CutDocument(text)
		require.True(t, strings.HasSuffix(text, rest))
		if StartsExport(text) {
			require.Contains(t, text, string(StreamExport(strings.NewReader(text), func(Line) {})))
		}
	})
}
