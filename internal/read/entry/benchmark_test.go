package entry_test

import (
	"strings"
	"testing"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// BenchmarkCutAndFrame reads logs as the command and the receiver do, without parsing the entries.
func BenchmarkCutAndFrame(b *testing.B) {
	recorded := func(name string) string {
		return strings.Repeat(logtest.Read(b, logtest.Testdata("recorded/"+name+".log")), 8)
	}
	underCRI := logtest.Wrapper{Line: logtest.CRI(16<<10, time.UTC)}.Wrap
	ordinary := strings.Repeat(header+`"HTTP" verb="GET" URI="/api/v1/namespaces/a/pods/b" latency="1.7ms" userAgent="kubelet" resp=200`+"\n", 10_000)
	logs := map[string]string{
		"ordinary":     ordinary,
		"ordinary CRI": underCRI(ordinary),
		"1.17":         recorded("v1.17.2-text-v3"),
		"1.25":         recorded("v1.25.3-text-v3"),
		"1.25 CRI":     underCRI(recorded("v1.25.3-text-v3")),
		"1.34":         recorded("v1.34.3-oracle"),
	}
	for name, log := range logs {
		b.Run(name, func(b *testing.B) {
			data := []byte(log)
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				f := entry.Framer{Emit: func(*entry.Entry) {}}
				for at := 0; at < len(data); {
					n := entry.Cut(data[at:], true)
					if n == 0 {
						n = len(data) - at
					}
					f.WriteRun(log[at : at+n])
					at += n
				}
				f.Flush()
			}
		})
	}
}
