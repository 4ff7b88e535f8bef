package screen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/report"
)

func TestCutNamesStayDistinct(t *testing.T) {
	f := func(names ...string) {
		t.Helper()
		for columns := 14; columns < 70; columns++ {
			cut := fitNames(names, columns, func(name string) string { return name })
			assert.Equal(t, len(names), countDistinct(cut), cut)
			assert.LessOrEqual(t, widestText(cut), columns, cut)
		}
	}
	long := strings.Repeat("controller-", 5)
	f("system:serviceaccount:ops:ctl-1 (agent)", "system:serviceaccount:ops:ctl-2 (agent)", "alice")
	f(long+"1", long+"2", long)
	f(long+"1"+long, long+"2"+long)
	f("a-"+long+"1", "a-"+long+"2", "b-"+long+"1", "b-"+long+"2")
	f(strings.Repeat("日本", 20)+"一", strings.Repeat("日本", 20)+"二")
}

func TestEachListTellsItsClientsApart(t *testing.T) {
	r := &report.Report{}
	r.Entries = 3
	r.SlowRequests = 3
	r.FailedRequests = 3
	for n := range 3 {
		name := fmt.Sprintf("system:serviceaccount:operations-and-monitoring:the-controller-of-shard-%d (agent)", n)
		r.Clients = append(r.Clients, report.Share{Name: name, Requests: 1})
		r.Failures = append(r.Failures, report.Failure{Status: 500, Request: "update customresourcedefinitions/status", Client: name, Count: 1})
		r.Slowest = append(r.Slowest, report.Trace{Name: "update leases", Client: name, Seconds: 1})
	}
	screen := text(t, r, 100, false)
	for n := range 3 {
		assert.Equal(t, 3, strings.Count(screen, fmt.Sprintf("-%d (agent)", n)), screen)
	}
}
