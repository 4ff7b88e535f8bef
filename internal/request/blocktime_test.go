package request

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/traceblock"
)

func TestTheCauseOfABlock(t *testing.T) {
	f := func(name, want string, lines ...string) {
		t.Helper()
		block, ok := traceblock.Parse("Trace[7]: " + strings.Join(lines, "\nTrace[7]: "))
		require.True(t, ok, name)
		var part Part
		part.ReadBlock(block, 1)
		part.Analyze()
		assert.Equal(t, want, part.Cause.String(), name)
	}
	root := func(name string, millis int) string {
		return fmt.Sprintf("%s (07-Apr-2026 00:52:12.000) (total time: %dms):", name, millis)
	}
	const recent = ` accept:,audit-id:,client:,api-group:,api-version:v1,name:,subresource:,namespace:,protocol:,resource:pods,scope:,url:/,user-agent:,verb:LIST`

	f("a webhook and then a longer write", "etcd",
		root(`"Create"`, 1400), `["Call mutating webhook" 1397ms (00:52:12.002)`, ` ---"Request completed" 599ms (00:52:12.601)]`,
		`["Create etcd3" 797ms (00:52:12.602)`, ` ---"Txn call succeeded" 699ms (00:52:13.302)]`, `---"Writing http response done" 97ms (00:52:13.399)`)
	f("webhooks inside an etcd update", "webhook",
		root(`"Patch"`, 1440), `["GuaranteedUpdate etcd3" 1440ms (00:52:12.000)`, ` ---"About to Encode" 1438ms (00:52:13.439)]`,
		`["Call validating webhook" 1439ms (00:52:12.001)]`, `["Call validating webhook" 1438ms (00:52:12.002)`, ` ---"Request completed" 700ms (00:52:12.702)]`)
	f("a step beside an etcd update", "etcd",
		root(`"Patch"`, 688), `["GuaranteedUpdate etcd3" 684ms (00:52:12.004)`, ` ---"Txn call completed" 684ms (00:52:12.688)]`, `---"Object stored in database" 684ms (00:52:12.688)`)
	f("a short read and a long response", "response",
		root(`"List"`, 2680), `["List etcd3" 2680ms (00:52:12.000)]`, `---"Writing http response done" 1700ms (00:52:14.680)`)
	f("a short read and time that nothing shows", "unknown",
		root(`"List"`, 900), `---"About to List from storage" 0ms (00:52:12.000)`, `["List etcd3" 900ms (00:52:12.000)]`, `---"Listing from storage done" 0ms (00:52:12.030)`)
	f("an old list that shows only etcd", "etcd", root(`"List" url:/`, 2000), `["List etcd3" 2000ms (00:52:12.000)]`)
	f("a recent one may hide its response", "unknown", root(`"List"`+recent, 2000), `["List etcd3" 2000ms (00:52:12.000)]`)
	f("but not for most of 20 s", "etcd", root(`"List"`+recent, 20000), `["List etcd3" 20000ms (00:52:12.000)]`)
	f("a read passed to etcd", "etcd", root(`"Get"`, 700), `["cacher.Get" audit-id:,key:/a,resource-version: 700ms (00:52:12.000)]`)
	f("a read from the cache", "cache", root(`"Get"`, 700), `["cacher.Get" audit-id:,key:/a,resource-version:9 700ms (00:52:12.000)]`)
	f("a consistent read that waits for the cache", "cache",
		root(`"Get"`, 700), `["cacher.Get" audit-id:,key:/a,resource-version: 700ms (00:52:12.000)`, ` ---"watchCache fresh enough" 700ms (00:52:12.700)]`)
	f("or for either etcd or the cache's lock", "unknown",
		root(`"Get"`, 700), `["cacher.Get" audit-id:,key:/a,resource-version: 700ms (00:52:12.000)`, ` ---"watchCache locked acquired" 700ms (00:52:12.700)]`)
	f("a list that waits for the lock after etcd has answered", "cache",
		root(`"List"`, 900), `["cacher.GetList" 900ms (00:52:12.000)`, ` ---"getCurrentRV success" 200ms (00:52:12.200)`, ` ---"watchCache locked acquired" 700ms (00:52:12.900)]`)
	f("a list whose call to etcd may have failed", "unknown", root(`"List"`, 7000), `["cacher.GetList" 7000ms (00:52:12.000)]`)
	f("a list that shows that the call was over", "cache",
		root(`"List"`, 700), `["cacher.GetList" 700ms (00:52:12.000)`, ` ---"watchCache locked acquired" 0ms (00:52:12.000)`, ` ---"Listed items from cache" 700ms (00:52:12.700)]`)
	f("a list that filters for long", "cache", root(`"List"`, 700), `["cacher.GetList" 700ms (00:52:12.000)`, ` ---"Filtered items" 700ms (00:52:12.700)]`)
	f("counting keys", "etcd", root(`"cacher.getKeys"`, 700), `---"GetCurrentResourceVersion succeed" 700ms (00:52:12.700)`)
	f("admission inside the cache's update", "unknown",
		root(`"Update"`, 700), `["cacher.GuaranteedUpdate" 700ms (00:52:12.000)`, ` ---"About to Encode" 700ms (00:52:12.700)]`)
	f("an old write could be admission or etcd", "unknown", root(`"Create"`, 700), `---"Object stored in database" 700ms (00:52:12.700)`)
	f("a pod's log is not in etcd", "unknown",
		root(`"Get" url:/api/v1/namespaces/a/pods/p/log`, 700), `---"About to write a response" 700ms (00:52:12.700)`)
	f("an update printed apart from its webhook", "unknown", root(`"GuaranteedUpdate etcd3"`, 700), `---"Transaction prepared" 700ms (00:52:12.700)`)
}
