package record

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/rusttracing"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
)

const tracingPrefix = "tracing."

// writeRust writes a kube-rs client's line, with the request that it names.
func (w *Writer) writeRust(line *rusttracing.Line) {
	w.attributes.PutStr(tracingPrefix+"target", line.Target)
	describe.Text(w.attributes, tracingPrefix+"spans", strings.Join(line.Spans, ":"))
	w.writePairs(&w.tracingKeys, tracingPrefix, line.Fields)

	url := line.Fields.Get("http.url")
	describe.Text(w.attributes, attr.URLFull, url)
	if _, afterScheme, ok := strings.Cut(url, "://"); ok {
		authority, _, _ := strings.Cut(afterScheme, "/")
		host, port := apiurl.SplitAddress(authority)
		describe.Text(w.attributes, attr.ServerAddress, host)
		describe.Int(w.attributes, attr.ServerPort, port)
		url = afterScheme[len(authority):]
	}
	target := apiurl.Parse(url)
	describe.Target(w.attributes, &target, "", "")
	describe.Text(w.attributes, attr.Method, line.Fields.Get("http.method"))
}
