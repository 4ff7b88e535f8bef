package pipeline_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/otlp/record"
)

type has = logtest.Attributes

const (
	auditID    = "ef6d134a-4c51-4edb-8ac7-1c536d673d1c"
	stack      = "goroutine 1 [running]:\nmain.f()\n\t/a.go:1 +0x1\n\ngoroutine 2 [select]:\nmain.g()"
	auditEvent = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"RequestResponse","auditID":"` + auditID + `","stage":"ResponseComplete",` +
		`"requestURI":"/api/v1/namespaces/a/secrets?timeout=1s","verb":"create","user":{"username":"alice","groups":["lab"]},"sourceIPs":["10.0.0.7"],` +
		`"userAgent":"kubectl","objectRef":{"resource":"secrets","namespace":"a","name":"s","apiVersion":"v1"},"responseStatus":{"metadata":{},"message":"boom","code":500},` +
		`"requestObject":{"data":"hunter2"},"responseObject":{"data":"hunter2"},"requestReceivedTimestamp":"2026-04-07T00:52:12.000000Z",` +
		`"stageTimestamp":"2026-04-07T00:52:13.500000Z","annotations":{"apiserver.latency.k8s.io/etcd":"100ms",` +
		`"apiserver.latency.k8s.io/mutating-webhook":"1.2s","authorization.k8s.io/decision":"allow"}}`
)

// Each text is one record.
var recordCases = []struct {
	name, text, severity, event, body string
	has                               has
}{
	{"values of 1.27", header + `"m" a={Name:a b} b=&{1 [x y]} c=map[IPv4:10.96.0.1] d=[a b] e=<nil> f=Two words g=1`, "INFO", "", "m",
		has{"klog.a": "{Name:a b}", "klog.b": "&{1 [x y]}", "klog.c": "map[IPv4:10.96.0.1]", "klog.d": "[a b]", "klog.e": "<nil>", "klog.f": "Two words", "klog.g": int64(1)}},
	{"a value of 1.27 over two lines", header + "\"m\" a={Text:one\ntwo} b=1", "INFO", "", "m", has{"klog.a": "{Text:one\ntwo}", "klog.b": int64(1)}},
	{"numbers", header + `"m" a="1" b=-2 c=1e+06 d=18446744073709551615 e=007 f=NaN a=3`, "INFO", "", "m",
		has{"klog.a": int64(3), "klog.b": int64(-2), "klog.c": 1e6, "klog.d": "18446744073709551615", "klog.e": "007", "klog.f": "NaN"}},
	{"Go escapes", header + `"a\x1b\U0001f600" k="\xff\a"`, "INFO", "", "a\x1b😀", has{"klog.k": "\uFFFD\a"}},
	{"two blocks of text", header + "\"m\" a=<\n\t" + header + "quoted\n\t\n\tend\n > b=<\n\tx\n > c=1", "INFO", "", "m",
		has{"klog.a": header + "quoted\n\nend", "klog.b": "x", "klog.c": int64(1)}},
	{"lines padded by a terminal", header + "\"m\" a=<  \n\tone\n > b=1   ", "INFO", "", "m", has{"klog.a": "one", "klog.b": int64(1)}},
	{"other spellings of a time", `{"auditID":"a","stage":"Panic","requestReceivedTimestamp":"2026-04-07 00:52:12Z","stageTimestamp":"2026-04-07T01:52:13+0100"},` + "\n",
		"INFO", "apiserver.audit", "request ", has{"apiserver.duration": 1.0}},
	{"a value cut short", header + "\"m\" a=<\n\tone", "INFO", "", "m", has{"klog.a": "one", "apiserver.log.incomplete": true}},
	{"printf text that starts with a quote", header + `"v1beta1" is deprecated, use k=v`, "INFO", "", `"v1beta1" is deprecated, use k=v`, nil},
	{"an empty message", strings.TrimSpace(header), "INFO", "", "", has{"code.file.path": "a.go"}},
	{"a quoted header", header + `"m" k="x ` + header + `y"`, "INFO", "", "m", has{"klog.k": "x " + header + "y"}},
	{"a header in a message", "\n" + header + "kubelet said " + header + "y\n\n\n", "INFO", "", "kubelet said " + header + "y", nil},
	{"a day that does not exist", "I0231 00:52:13.503100       1 a.go:1] x", "", "", "I0231 00:52:13.503100       1 a.go:1] x", nil},
	{"a fatal entry's dump", "F" + header[1:] + "boom\n" + stack, "FATAL", "", "boom\n" + stack, has{"exception.stacktrace": stack}},
	{"a crash", "panic: boom\n\n" + stack, "FATAL", "apiserver.crash", "panic: boom\n\n" + stack, has{"exception.stacktrace": stack}},
	{"a handler's panic", "http2: panic serving 10.0.0.7:1: x\n" + stack, "ERROR", "apiserver.panic.recovered", "http2: panic serving 10.0.0.7:1: x\n" + stack, nil},
	{"a recovered panic", "E" + header[1:] + "\"Observed a panic\" panic=\"x\" stacktrace=<\n\tgoroutine 1 [running]:\n\tmain.f()\n >", "ERROR",
		"apiserver.panic.recovered", "Observed a panic", has{"exception.stacktrace": "goroutine 1 [running]:\nmain.f()"}},
	{"JSON info", `{"ts":1775523133503.1,"caller":"a/b.go:7","msg":"m","v":0,"err":"e","pod":{"name":"p","namespace":"n"},"pods":[{"name":"q"}],"msg":"own"}`, "INFO", "", "m",
		has{"code.file.path": "a/b.go", "code.line.number": int64(7), "klog.err": "e", "klog.pod": "n/p", "klog.pods": []any{"q"}, "klog.msg": "own"}},
	{"JSON error", `{"ts":1775523133503.1,"caller":"a/b.go:7","msg":"m\n"}`, "ERROR", "", "m", nil},
	{"JSON error of 1.22", `{"ts":1775523133503.1,"msg":"m","err":"e","v":0}`, "ERROR", "", "m", nil},
	{"the etcd client", `{"level":"warn","ts":"2026-04-07T00:52:12.103456Z","caller":"v3@v3.5.9/r.go:62","msg":"retrying of unary invoker failed","attempt":0,"error":"context deadline exceeded"}`,
		"WARN", "apiserver.etcd.call_retried", "retrying of unary invoker failed", has{"klog.attempt": int64(0), "error.type": "timeout"}},
	{"other JSON", `{"hello":"world"}`, "", "", `{"hello":"world"}`, nil},
	{"logrus", `time="2026-04-07T00:52:12Z" level=warning msg="a b" k=1`, "WARN", "", "a b", has{"klog.k": int64(1)}},
	{"logrus on a terminal", `ERRO[0003] a b     `, "ERROR", "", "a b", has{"klog.time": "0003"}},
	{"kube-rs", `Aug 26 21:58:24.115 DEBUG HTTP{http.method=GET http.url=https://0.0.0.0:33125/api/v1/namespaces/a/pods? otel.name="list"}: kube::client: requesting`,
		"DEBUG", "", "requesting", has{"http.request.method": "GET", "url.path": "/api/v1/namespaces/a/pods", "server.port": int64(33125), "tracing.target": "kube::client", "tracing.otel.name": "list"}},
	{"HTTP of 1.17", header + `GET /api/v1/pods?limit=500: (1.2ms) 200 [a [b] c [::1]:51234]`, "INFO", "apiserver.request", `GET /api/v1/pods?limit=500: (1.2ms) 200 [a [b] c [::1]:51234]`,
		has{"url.query": "limit=500", "user_agent.original": "a [b] c", "client.address": "::1", "client.port": int64(51234), "http.response.status_code": int64(200), "apiserver.duration": 0.0012}},
	{"HTTP of 1.17 with a stack", header + "POST /api/v1/pods: (1ms) 500\n" + stack + "\n [kubectl 10.0.0.7:1]", "INFO", "apiserver.request", "POST /api/v1/pods: (1ms) 500\n" + stack + "\n [kubectl 10.0.0.7:1]",
		has{"user_agent.original": "kubectl", "http.response.status_code": int64(500)}},
	{"HTTP of 1.18", header + `verb="GET" URI="/api/v1/pods?watch=true" latency=1m2s resp=200 UserAgent="k" srcIP="10.0.0.7:1": `, "INFO", "apiserver.request",
		`verb="GET" URI="/api/v1/pods?watch=true" latency=1m2s resp=200 UserAgent="k" srcIP="10.0.0.7:1": `, has{"apiserver.long_running": true, "apiserver.duration": 62.0, "client.address": "10.0.0.7"}},
	{"HTTP that waited in a queue", header + `"HTTP" verb="LIST" URI="/apis/apps/v1/namespaces/a/deployments" latency="2s" audit-ID="x" fl_priorityandfairness="1.9s" apf_pl="low" resp=200`,
		"INFO", "apiserver.request", "HTTP", has{
			"apiserver.cause": "queue", "apiserver.priority_level": "low", "http.request.method": "GET", "apiserver.verb": "LIST",
			"http.route": "/apis/apps/v1/namespaces/{namespace}/deployments", "apiserver.api_group": "apps", "klog.resp": int64(200),
		}},
	{"an audit event", auditEvent, "INFO", "apiserver.audit", "create /api/v1/namespaces/a/secrets?timeout=1s", has{
		"user.name": "alice", "apiserver.user.groups": []any{"lab"}, "apiserver.name": "s", "http.request.method": "POST", "apiserver.latency.etcd": 0.1,
		"apiserver.latency.mutating_webhook": 1.2, "apiserver.cause": "webhook", "apiserver.audit.annotations.authorization.k8s.io/decision": "allow",
	}},
	{"an audit webhook's list", `{"kind":"EventList","apiVersion":"audit.k8s.io/v1","items":[{"level":"Metadata","auditID":"a","stage":"RequestReceived","verb":"get","requestURI":"/x"}]}`,
		"INFO", "apiserver.audit", "get /x", has{"apiserver.audit.stage": "RequestReceived"}},
	{"a legacy audit line", `2026-04-07T00:52:12.5Z AUDIT: id="a" stage="ResponseComplete" ip="10.0.0.7" method="get" user="alice" uri="/x" response="200"`,
		"INFO", "apiserver.audit", "get /x", has{"user.name": "alice", "http.response.status_code": int64(200)}},
}

func TestRecords(t *testing.T) {
	for _, c := range recordCases {
		t.Run(c.name, func(t *testing.T) {
			out := logtest.Convert(t, c.text)
			require.Equal(t, []string{c.body}, out.Texts())
			assert.Equal(t, c.severity, out.Records[0].SeverityText())
			assert.Equal(t, c.event, out.Records[0].EventName())
			assert.Subset(t, out.Records[0].Attributes().AsRaw(), c.has)
		})
	}
}

func TestAuditObjectsStayOutUnlessAskedFor(t *testing.T) {
	convert := func(o record.Options) logtest.Output {
		return logtest.Run(t, logtest.Options{Stdin: strings.NewReader(auditEvent), Record: o})
	}
	out := convert(record.Options{KeepOriginal: true})
	assert.Contains(t, logtest.Get(out.Records[0].Attributes(), "log.record.original"), `"auditID"`)
	assert.NotContains(t, out.RecordLines()[0], "hunter2")

	out = convert(record.Options{KeepOriginal: true, KeepAuditObjects: true})
	assert.Subset(t, out.Records[0].Attributes().AsRaw(), has{"apiserver.audit.requestObject": has{"data": "hunter2"}, "log.record.original": auditEvent})
	assert.NotContains(t, out.SpanLines()[0], "hunter2")
}

// The ids are a contract between versions: these values must never change.
func TestIDsAndTheRequestSpan(t *testing.T) {
	out := logtest.Convert(t, auditEvent+"\n"+opening+"Trace[1]: [1.4s] [1.4s] END\n"+
		header+`Trace[2]: "Get" audit-id:my id,key:/a,type:x (07-Apr-2026 00:52:12.103) (total time: 1400ms):`+"\n"+
		"Trace[2]: ---\"Txn call failed\" err:a,b:c 1ms (00:52:12.104)\nTrace[2]: [1.4s] [1.4s] END\n"+
		"E"+header[1:]+`"Timeout or abort while handling" method="GET" URI="/x" auditID="`+auditID+`"`)
	var ids []string
	for _, s := range out.Spans {
		ids = append(ids, s.TraceID().String()+" "+s.SpanID().String()+" "+s.Status().Message())
	}
	assert.Equal(t, []string{
		"ef6d134a4c514edb8ac71c536d673d1c b87a374588ee66f4 boom",
		"dc85c9277a5e27519b7df94e0cd90286 077eba6ac126c782 ",
		"3ecde3c7a536e1c255f7cf69b9911d05 e6998134faf4b489 a,b:c",
		"3ecde3c7a536e1c255f7cf69b9911d05 84d0faee7a3f309e a,b:c",
	}, ids)
	request := out.Spans[0]
	assert.Equal(t, "POST /api/v1/namespaces/{namespace}/secrets 0s+1.5s", out.Timeline()[0])
	assert.Equal(t, ptrace.SpanKindServer, request.Kind())
	assert.Equal(t, ptrace.StatusCodeError, request.Status().Code())
	assert.Subset(t, request.Attributes().AsRaw(), has{"user.name": "alice", "error.type": "500", "apiserver.latency.etcd": 0.1})
	assert.Equal(t, request.TraceID(), out.Records[3].TraceID(), "the timeout message meets its request")
	assert.Equal(t, out.Spans[1].SpanID(), out.Records[1].SpanID())
}

func TestARequestsPathCannotInventEntries(t *testing.T) {
	path := "/x\nE0407 00:52:13.000000       1 fake.go:1] the sky is falling\nTrace[9]: [1s] [1s] END\ny"
	out := logtest.Convert(t, header+`Trace[1]: "Get" url:`+path+",user-agent:k,client:10.0.0.7 (07-Apr-2026 00:52:12.103) (total time: 1400ms):\nTrace[1]: [1.4s] [1.4s] END\n")
	require.Len(t, out.Records, 1)
	assert.Equal(t, path, logtest.Get(out.Spans[0].Attributes(), "url.path"))
}

func TestALongUserAgentCannotInventEntries(t *testing.T) {
	log := header + `"HTTP" userAgent="` + strings.Repeat("a", 100_000) + " W" + header[1:] + `forged" resp=500` + "\n" + header + "next\n"
	assert.Equal(t, []string{"HTTP", "next"}, logtest.Convert(t, log).Texts())
	assert.Equal(t, []string{"HTTP", "next"}, logtest.Convert(t, logtest.Wrappers[0].Wrap(log)).Texts())
}

func TestEntriesAfterABlockCutInItsFirstLineAreKept(t *testing.T) {
	out := logtest.Convert(t, header+`Trace[2]: "Get" url:/x,user-ag`+"\n"+header+"one\n"+opening+"Trace[1]: [1.4s] [1.4s] END\n"+header+"two\n")
	assert.Len(t, out.Records, 4)
	assert.Equal(t, []string{"Get 0s+1.4s"}, out.Timeline())
}

func TestOtherLoggersLinesAreNoPartOfTheEntryBefore(t *testing.T) {
	const restful = "[restful] 2019/03/08 08:48:07 log.go:33: listing is available"
	out := logtest.Convert(t, header+"one\nINFO[0000] two\n"+header+"three\n"+restful+"\n")
	assert.Equal(t, []string{"one", "two", "three", restful}, out.Texts())
}
