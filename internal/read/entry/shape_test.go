package entry

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShapeOf(t *testing.T) {
	f := func(line string, want shape) {
		t.Helper()
		assert.Equal(t, want, shapeOf(line), line)
	}
	f(info+"a", headerLine)
	f(blockStart, headerLine)
	f(`Trace[1]: "Get" url:/x`+blockTimes, headerLine)

	f(blockStep, blockItem)
	f(blockEnd, blockItem)

	f(`{"ts":1775523133503.1,"msg":"a"}`, loneLine)
	f(`{"caller":"a.go:1","msg":"a"}`, loneLine)
	f(`{"apiVersion":"audit.k8s.io/v1","auditID":"1"}`, loneLine)
	f(`time="2026-04-07T00:52:13Z" level=info msg=a`, loneLine)
	f("INFO[0001] Starting k3s", loneLine)
	f("2026/04/07 00:52:13 http: TLS handshake error", loneLine)
	f("Flag --insecure-port has been deprecated", loneLine)
	f("Log file created at: 2026/04/07 00:52:13", loneLine)
	f("[restful] 2017/04/07 00:52:13 log.go:30: listing is available", loneLine)
	f("2026-04-07T00:52:13.503100Z  INFO kube_runtime::controller: reconciling", loneLine)
	f(`2017-03-21T03:57:09.106841886-04:00 AUDIT: id="1" response="200"`, loneLine)

	f("panic: boom", dumpStart)
	f("SIGQUIT: quit", dumpStart)
	f("2026/04/07 00:52:13 http: panic serving 10.0.0.1:1: boom", dumpStart)

	f("", plainLine)
	f(goroutine, plainLine)
	f(" "+info+"a", plainLine)
	f("Trace[x]: a", plainLine)
	f(`{"name":"a"}`, plainLine)
}

func TestStandsApart(t *testing.T) {
	f := func(line string, want bool) {
		t.Helper()
		assert.Equal(t, want, standsApart(line), line)
	}
	f("$ kubectl get pods", true)
	f("root@node1:~# journalctl", true)
	f("Error: unknown flag", true)
	f("2026-04-07 00:52:13.5 I | etcdserver: a", true)
	f("write to admin@example.com for $ 5", false)
	f("main.main()", false)
}

func TestRecognizes(t *testing.T) {
	f := func(text string, want bool) {
		t.Helper()
		assert.Equal(t, want, Recognizes(text), text)
	}
	f(join("prose", info+"a"), true)
	f(criFull+"prose", true)
	f("app-1 | "+info+"a", true)
	f(goroutine, true)
	f(join("{", `  "events": [`), true)
	f(join("prose", "more prose"), false)
	f("", false)
}
