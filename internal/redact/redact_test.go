package redact

import (
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

func learnRequest(r *Redactor, user, uri string) {
	part := &request.Part{User: user, Target: apiurl.Parse(uri)}
	r.Learn(&pipeline.Batch{Groups: []pipeline.Group{{Entries: []pipeline.Entry{{Part: part}}}}})
}

func TestNamesAreFoundWithoutHavingBeenLearnt(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		assert.Equal(t, want, New().Text(text))
	}
	f("dial tcp 10.1.2.3:443: connection refused by 10.1.2.3.", "dial tcp address-1:443: connection refused by address-1.")
	f("[2001:db8::7]:443 fd00::1 ::ffff:10.0.0.1 [::1]:2379 0.0.0.0", "[address-1]:443 address-2 address-3 [loopback-1]:2379 0.0.0.0")
	f("00:11:22:33:44:55 and 172.16.4", "address-1 and name-1")
	f("denied for mark+ops@example.com", "denied for user-1")
	f("arn:aws:sts::123456789012:assumed-role/Admin/mark, account 123456789012", "user-1, account id-1")
	f(`Post "https://storage.internal.svc:443/validate?timeout=10s"`, `Post "https://host-1:443/validate?timeout=10s"`)
	f("lookup storage on 10.0.0.10:53", "lookup host-1 on address-1:53")
	f("/api/v1/namespaces/storage/secrets/password", "/api/v1/namespaces/namespace-1/secrets/object-1")
	f("/apis/apps/v1/namespaces/apps/deployments/42/scale", "/apis/apps/v1/namespaces/namespace-1/deployments/object-1/scale")
	f("key:/registry/pods/storage/backup,limit:500", "key:/registry/pods/object-1/object-2,limit:500")
	f("key:/registry/secrets/kube-system/password", "key:/registry/secrets/kube-system/object-1")
	f("system:serviceaccount:storage:backup system:node:master", "system:serviceaccount:namespace-1:account-1 system:node:node-1")
	f(`secrets \"password\" not found; deployments.apps "backup"`, `secrets \"object-1\" not found; deployments.apps "object-2"`)
	f(`pod="storage/backup" "username":"mark" CN=mark`, `pod="object-1/object-2" "username":"user-1" CN=user-1`)
	f("?labelSelector=app%3Dstorage%2Cenv+in+%28test%29&limit=5", "?labelSelector=name-1=name-2,name-3+name-4+(name-5)&limit=5")
	f("?fieldSelector=spec.nodeName%3Dmaster%2Cmetadata.name%253Dbackup", "?fieldSelector=spec.nodeName=node-1,metadata.name=object-1")
	f(`zürich z%C3%BCrich z\u00fcrich z\xc3\xbcrich`, "name-1 name-1 name-1 name-1")
	f("no such host stor… and …0.3.4 failed", "no such host … and … failed")
	f("got [104 117 110 116 101 114 50 33]", "got [name-1]")
	f("v1.30.4-eks-a737599 v1beta1.custom.acme.io acme.k8s.io", "v1.30.4-name-1 v1beta1.host-1 host-2")
	f("kubectl -n storage get pods --user admin", "kubectl -n namespace-1 get pods --user user-1")
	f("user-1 is mark@example.com", "name-1 is user-1")
}

func TestWhatCarriesTheDiagnosisStays(t *testing.T) {
	r := New()
	learnRequest(r, "system:kube-scheduler", "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler")
	learnRequest(r, "system:serviceaccount:kube-system:deployment-controller", "/apis/apps/v1/namespaces/default/deployments")
	texts := []string{
		"system:kube-scheduler (kube-scheduler) /apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler",
		"system:serviceaccount:kube-system:deployment-controller update deployments.apps/status, system:masters",
		`E0407 00:52:21.540123 1 status.go:71] "Unhandled Error" err="etcdserver: request timed out" 2026-04-07T00:52:21.54Z`,
		`Trace[1234567890]: "GuaranteedUpdate etcd3" type:*core.Pod (07-Apr-2026 00:52:21.540) (total time: 1m2.5s)`,
		"x509: certificate has expired or is not yet valid; v1beta1.metrics.k8s.io; kubectl/v1.34.3 (linux/amd64)",
		`"auditID":"d261785d-5763-4e18-9cc5-cabd69e39064","apiserver.latency.k8s.io/mutating-webhook":"1.5ms"`,
	}
	for _, known := range event.Catalogue {
		texts = append(texts, known.Name)
	}
	for _, text := range texts {
		assert.Equal(t, text, r.Text(text))
	}
}

func TestLearntNamesThatAreOrdinaryWords(t *testing.T) {
	r := New()
	learnRequest(r, "Max Worker", "/apis/acme.io/v1/namespaces/slow/widgets/cache")
	learnRequest(r, "4711000", "/api/v1/namespaces/cloud-provider/pods")
	learnRequest(r, "admin", "/api/v1/namespaces/webhook/pods")
	require.Equal(t, "Max Worker cloud-provider admin", New().Text("Max Worker cloud-provider admin"), "these are ordinary words")
	type figures struct{ Summary, Cause, Name, Path string }
	got := Copy(r, &figures{
		Summary: "Max Worker and 4711000 made 3 slow requests in cloud-provider, of widgets.acme.io slow/cache",
		Cause:   "cache",
		Name:    "cache",
		Path:    "by Worker",
	})
	assert.Equal(t, &figures{
		Summary: "user-1 and user-2 made 3 slow requests in namespace-1, of resource-1.apigroup-1 namespace-2/object-1",
		Cause:   "cache",
		Name:    "object-1",
		Path:    "by user-3",
	}, got)
	assert.Equal(t, "user-4 made slow requests; 1 webhook failed, by user-4 (kubectl) in namespace-3",
		r.Text("admin made slow requests; 1 webhook failed, by admin (kubectl) in webhook"))
}

func TestEveryStringIsReachedAndTheOriginalStays(t *testing.T) {
	type inner struct{ hidden string }
	type figures struct {
		inner
		Pointer *inner
		Map     map[string][]string
		Array   [1]string
		Boxed   fmt.Stringer
		Bytes   []byte
		When    time.Time
		Nil     []string
	}
	fill := func(name string) *figures {
		return &figures{
			inner{name}, &inner{name}, map[string][]string{name: {name}}, [1]string{name}, &url.URL{Host: name}, []byte(name),
			time.Unix(1, 0).In(time.FixedZone("Zq/Zone", 60)), nil,
		}
	}
	original := fill("10.0.0.1")
	assert.Equal(t, fill("address-1"), Copy(New(), original))
	assert.Equal(t, fill("10.0.0.1"), original)
}

func TestOnlyRandomIDsStay(t *testing.T) {
	type trace struct{ TraceID, AuditID, Text string }
	random := trace{"d261785d57634e189cc5cabd69e39064", "d261785d-5763-4e18-9cc5-cabd69e39064", "d261785d-5763-4e18-9cc5-cabd69e39064"}
	derived := trace{"0123456789abcdef0123456789abcdef", "zq-release", "uid 90c2e113-3293-48c6-a0e9-1a69b941624e"}
	assert.Equal(t, &[]trace{random, {"id-1", "name-1", "uid id-2"}}, Copy(New(), &[]trace{random, derived}))
}

func TestANameIsHiddenWhateverSurroundsIt(t *testing.T) {
	surroundings := rapid.SliceOfN(rapid.SampledFrom([]string{
		" ", "/", ":", "=", `"`, `\`, `\n`, "%", "%2F", "-", ".", "_", "@", "…", "\xff", "v1", "1", "system:", "kube-system", "pods",
		".k8s.io", ".go", ".log", "audit-id:", "labelSelector=", "arn:", "::", "(", "v1.2.3-",
	}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(surroundings.Draw(t, "before"), "")
		after := strings.Join(surroundings.Draw(t, "after"), "")
		assert.NotContains(t, New().Text(before+"zqvex"+after), "qvex")

		ip, _ := netip.AddrFromSlice(rapid.OneOf(rapid.SliceOfN(rapid.ByteRange(1, 255), 4, 4), rapid.SliceOfN(rapid.ByteRange(1, 255), 16, 16)).Draw(t, "ip"))
		assert.NotContains(t, New().Text(before+ip.String()+after), ip.String())
	})
}

func TestMemoryIsBoundedAndLateNamesAreStillHidden(t *testing.T) {
	r := New()
	for i := range 2 * maxNames {
		learnRequest(r, fmt.Sprintf("zq user %d", i), fmt.Sprintf("/api/v1/namespaces/zq-%d/pods/zq-pod-%d", i, i))
	}
	learnRequest(r, "Max Worker", "/api/v1/namespaces/cloud-provider/pods/zq-late")
	assert.Less(t, len(r.names.kinds), maxNames+10)
	assert.Less(t, len(r.names.seen), maxNames)
	assert.Equal(t, "user-1 user-2 namespace-1 name-1", r.Text("Max Worker cloud-provider zq-late"))

	var last *string
	for i := range maxPreviewNames + 1 {
		last = Preview(r, new(fmt.Sprintf("zqq%d", i)))
	}
	assert.Equal(t, "name-x", *last)
	assert.Len(t, r.pseudonyms.byName, maxPreviewNames)
}

func TestATableKeepsPseudonymsFromRunToRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "names.tsv")
	redact := func(text string) string {
		r := New()
		require.NoError(t, r.LoadTable(path))
		defer func() { require.NoError(t, r.SaveTable(path)) }()
		return r.Text(text)
	}
	assert.Equal(t, "address-1 name-1", redact("10.0.0.1 zq\xff"))
	assert.Equal(t, "address-2 name-1 address-1", redact("10.0.0.2 zq\xff 10.0.0.1"))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Zero(t, info.Mode().Perm()&0o077)

	require.NoError(t, os.WriteFile(path, []byte("a log\n"), 0o600))
	require.ErrorContains(t, New().LoadTable(path), "not a table")
	require.NoError(t, os.WriteFile(path, []byte(tableHeader+"user-1 mark\n"), 0o600))
	require.ErrorContains(t, New().LoadTable(path), "line 2")
}
