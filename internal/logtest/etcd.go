package logtest

import (
	"slices"
	"testing"
)

// EtcdAmidAPIServer returns a log with no wrapper in which the lines of etcd's server, in both
// its formats, stand between those of an apiserver and its etcd client.
func EtcdAmidAPIServer(t testing.TB) string {
	const apiserver = "I1225 02:40:00.000000       1 a.go:1] text\n"
	const client = `{"level":"warn","ts":"2026-12-25T02:40:00.000000Z","logger":"etcd-client","caller":"v3@v3.6.4/retry_interceptor.go:65",` +
		`"msg":"retrying of unary invoker failed","error":"context deadline exceeded"}` + "\n"
	return apiserver + Read(t, Testdata("etcd/v3.6-json.log")) + client + Read(t, Testdata("etcd/v3.4-text.log")) + apiserver
}

// ServiceLines prints each record's service, event and body, sorted.
func (o Output) ServiceLines() []string {
	var lines []string
	for _, r := range o.Records {
		lines = append(lines, Get(r.Resource, "service.name")+" "+r.EventName()+" "+r.Text())
	}
	slices.Sort(lines)
	return lines
}
