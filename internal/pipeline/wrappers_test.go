package pipeline_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
)

func recorded(t *testing.T, name string) string {
	log := logtest.Read(t, logtest.Testdata("recorded/"+name+".log"))
	// A wrapper that only its header gives away cannot be found before the first header.
	return log[strings.IndexAny(log, "IWE{"):]
}

func TestEveryWrapperGivesTheSameRecordsAndSpans(t *testing.T) {
	for _, name := range []string{"v1.17.2-text-v3", "v1.20.3-text", "v1.22.4-json", "v1.25.3-text-v3", "v1.34.3-oracle", "v1.34.3-sigquit"} {
		log := recorded(t, name)
		want := logtest.Convert(t, log)
		require.NotEmpty(t, want.Spans)
		for _, wrapper := range logtest.Wrappers {
			t.Run(name+"/"+wrapper.Name, func(t *testing.T) {
				got := logtest.Convert(t, wrapper.Wrap(log))
				assert.Equal(t, want.SpanLines(), got.SpanLines())
				assert.Equal(t, want.RecordLines(), got.RecordLines())
			})
		}
	}
}

func TestExportsOfAnySizeStream(t *testing.T) {
	log := strings.Repeat(recorded(t, "v1.34.3-oracle"), 8)
	want := logtest.Convert(t, log)
	for _, wrapper := range logtest.Wrappers {
		if wrapper.Document != nil {
			got := logtest.Convert(t, wrapper.Wrap(log)+"\nI1225 02:50:00.000000       1 a.go:1] after the export\n")
			assert.Len(t, got.Records, len(want.Records)+1, wrapper.Name)
			assert.Len(t, got.Spans, len(want.Spans), wrapper.Name)
			assert.Zero(t, got.NotUnderstood, wrapper.Name)
		}
	}
}

func TestAnExportThatIsCutShortLosesNoText(t *testing.T) {
	for _, repeats := range []int{1, 8} {
		log := strings.Repeat(recorded(t, "v1.34.3-oracle"), repeats) + "I1225 02:50:00.000000       1 a.go:1] last words\n"
		for _, wrapper := range logtest.Wrappers {
			if export := wrapper.Wrap(log); wrapper.Document != nil {
				got := logtest.Convert(t, export[:strings.Index(export, "last words")+len("last words")])
				assert.Contains(t, got.Records[len(got.Records)-1].Text(), "last words", wrapper.Name)
			}
		}
	}
}

func TestSavedFilesGiveTheSameRecordsAndSpans(t *testing.T) {
	log := recorded(t, "v1.29.4-text")
	want := logtest.Convert(t, log)
	encode := func(e encoding.Encoding) string {
		encoded, err := e.NewEncoder().String(strings.ReplaceAll(log, "\n", "\r\n"))
		require.NoError(t, err)
		return encoded
	}
	pack := func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(text))
		require.NoError(t, err)
		require.NoError(t, w.Close())
		return packed.String()
	}
	for name, text := range map[string]string{
		"gzip":                  pack(log),
		"gzip in two members":   pack(log[:1000]) + pack(log[1000:]),
		"byte-order mark":       "\uFEFF" + log,
		"UTF-16 LE":             encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 BE, no mark":    encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"UTF-16 in gzip":        pack(encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))),
		"carriage returns only": strings.ReplaceAll(log, "\n", "\r"),
		"no final newline":      strings.TrimSuffix(log, "\n"),
		"blank lines":           "\n\n" + strings.NewReplacer("\nI1", "\n\nI1", "\nTrace", "\n \nTrace").Replace(log) + "\n\n",
		"grep's colours":        strings.ReplaceAll(log, "Trace[", "\x1b[01;31m\x1b[KTrace\x1b[m\x1b[K["),
		"from a web page":       strings.NewReplacer("   ", " \u00a0 ", ":  ---", ": \u00a0---").Replace(log),
		"a hole of zeros":       strings.Repeat("\x00", 5000) + log,
	} {
		t.Run(name, func(t *testing.T) {
			got := logtest.Convert(t, text)
			assert.Equal(t, want.SpanLines(), got.SpanLines())
			assert.Equal(t, want.RecordLines(), got.RecordLines())
		})
	}
}

func TestJSONLogsThroughJq(t *testing.T) {
	for _, name := range []string{"v1.22.4-json.log", "v1.29.4-oracle.audit.jsonl"} {
		var lines, indented []string
		for line := range strings.Lines(logtest.Read(t, logtest.Testdata("recorded/"+name))) {
			var pretty bytes.Buffer
			if json.Indent(&pretty, []byte(line), "", "  ") == nil {
				lines, indented = append(lines, line), append(indented, pretty.String())
			}
		}
		want := logtest.Convert(t, strings.Join(lines, "")).RecordLines()
		assert.Equal(t, want, logtest.Convert(t, strings.Join(indented, "")).RecordLines())
		assert.Equal(t, want, logtest.Convert(t, "[\n  "+strings.ReplaceAll(strings.Join(indented, ","), "\n", "\n  ")+"\n]\n").RecordLines())
	}
}

func TestFlattenedLogsGiveTheSameIDsAndTimes(t *testing.T) {
	outline := func(out logtest.Output) (lines []string) {
		for _, s := range out.Spans {
			lines = append(lines, s.TraceID().String()+s.SpanID().String()+s.Name()+s.StartTimestamp().String()+s.EndTimestamp().String())
		}
		for _, r := range out.Records {
			lines = append(lines, r.Time()+r.EventName())
		}
		return lines
	}
	for _, name := range []string{"v1.17.2-text-v3", "v1.20.3-text", "v1.22.4-json", "v1.25.3-text-v3", "v1.29.4-oracle", "v1.34.3-oracle"} {
		log := recorded(t, name)
		want := outline(logtest.Convert(t, log))
		assert.Equal(t, want, outline(logtest.Convert(t, strings.ReplaceAll(log, "\n", " "))), name)
		assert.Equal(t, want, outline(logtest.Convert(t, strings.Join(strings.Fields(log), " ")+"\n")), name)
	}
}

func TestTextAroundALogPassesOn(t *testing.T) {
	out := logtest.Convert(t, "Logs from Tuesday\n$ kubectl logs kube-apiserver-n1\n"+
		"I0407 00:05:37.770433       1 server.go:148] Version: v1.28.13\n[root@n1 ~]# exit\n")
	assert.Equal(t, []string{"Logs from Tuesday", "$ kubectl logs kube-apiserver-n1", "Version: v1.28.13", "[root@n1 ~]# exit"}, out.Texts())
	assert.EqualValues(t, 3, out.NotUnderstood)
	assert.Equal(t, "Logs from Tuesday", out.FirstNotUnderstood)
}

func TestABlockAfterWordsOnItsFirstLine(t *testing.T) {
	out := logtest.Convert(t, "kubelet.log: "+opening+"Trace[1]: [1.4s] [1.4s] END\n")
	assert.Len(t, out.Records, 1)
	assert.Zero(t, out.IncompleteBlocks)
}

func TestOtherComponentsAreNotLabelledAsTheApiserver(t *testing.T) {
	const line = "I0407 00:05:37.770433       1 a.go:1] hello\n"
	for text, want := range map[string]logtest.Attributes{
		"etcd is fine but I see " + line:                      {"service.name": "kube-apiserver"},
		"[ 12.5] n1 kubelet[7]: " + line:                      {"service.name": "kubelet", "host.name": "n1"},
		"<30>1 2026-04-07T00:05:37Z n1 kubelet 7 - - " + line: {"service.name": "kubelet", "host.name": "n1"},
		line:                       {"service.name": "kube-apiserver"},
		"==> kubelet <==\n" + line: {"service.name": "kubelet"},
		"==> kube-scheduler [0a1b2c] <==\n" + line:             {"service.name": "kube-scheduler"},
		"* ==> etcd [0a1b2c] <==\n* " + line:                   {"service.name": "etcd"},
		"Apr 07 00:05:37 n1 kubelet[7]: " + line:               {"service.name": "kubelet", "host.name": "n1"},
		"Apr  7 00:05:37 n1 kube-apiserver.daemon[7]: " + line: {"service.name": "kube-apiserver", "host.name": "n1"},
		"[pod/kube-scheduler-n1/kube-scheduler] " + line:       {"service.name": "kube-scheduler", "k8s.pod.name": "kube-scheduler-n1", "k8s.container.name": "kube-scheduler"},
		"==== START logs for container coredns of pod kube-system/coredns-1 ====\n" + line: {
			"service.name": "coredns", "k8s.pod.name": "coredns-1", "k8s.container.name": "coredns", "k8s.namespace.name": "kube-system",
		},
		"==== START logs for container a of pod b/c ====\n==== END logs for container a of pod b/c ====\n" + line: {"service.name": "kube-apiserver"},
		`{"logStreamName":"kube-controller-manager-0a1b","timestamp":1775520337770,"message":"` + strings.TrimSpace(line) + `"}`: {
			"service.name": "kube-controller-manager", "service.instance.id": "kube-controller-manager-0a1b",
		},
	} {
		found := false
		for _, r := range logtest.Convert(t, text).Records {
			if r.Text() == "hello" {
				found = assert.Equal(t, want, r.Resource.AsRaw(), text)
			}
		}
		assert.True(t, found, text)
	}
}
