package etcd_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

const (
	zapHeader  = `{"level":"warn","ts":"2026-04-07T00:52:13.461Z","caller":"etcdserver/server.go:1",`
	textHeader = "2026-04-07 00:52:13.461716 W | etcdserver: "
	kineHeader = `time="2026-04-07T00:52:13Z" level=error `
)

func parse(line string) *format.Parsed {
	var parser format.Parser
	c := clock.Clock{Evidence: clock.Guess(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))}
	return parser.Parse(line, &c, clock.Stamp{})
}

// summary prints a line's event and its sorted attributes, without their common prefix. A float ends in "s".
func summary(line string) string {
	parsed := parse(line)
	var words []string
	for _, a := range parsed.Details {
		value := a.Text
		if a.Kind == event.Int {
			value = "#" + strconv.FormatInt(a.Int, 10)
		}
		if a.Kind == event.Float {
			value = fmt.Sprint(a.Float, "s")
		}
		words = append(words, strings.TrimPrefix(a.Key, "etcd.")+"="+value)
	}
	slices.Sort(words)
	return strings.Join(slices.Insert(words, 0, parsed.Event), " ")
}

func TestJSON(t *testing.T) {
	f := func(members, want string) {
		t.Helper()
		assert.Equal(t, want, summary(zapHeader+members+"}"))
	}
	f(`"msg":"slow fdatasync","took":"1.101083683s","expected-duration":"1s"`, "etcd.disk.slow_sync duration=1.101083683s")
	f(`"msg":"apply request took too long","took":"212ms","prefix":"read-only range ","request":"key:\"/registry/pods/a\\000\" range_end:\"/registry/pods0\" limit:500 ","response":"range_response_count:500 size:24800"`,
		`etcd.apply.slow duration=0.212s key=/registry/pods/a\000 operation=range range_end=/registry/pods0 response.count=#500 response.size=#24800`)
	f(`"msg":"apply request took too long","took":"1s","prefix":"read-only range ","request":"key:\"/a\\\"b\" ","response":"","error":"etcdserver: leader changed"`,
		`etcd.apply.slow duration=1s error.type=etcd_leader_changed key=/a\"b operation=range`)
	f(`"msg":"apply request took too long","took":"1s","prefix":"","request":"header:<ID:1 > txn:<compare:<target:MOD key:\"/registry/pods/a\" mod_revision:0 > success:<request_put:<key:\"/registry/pods/a\" value_size:1043 >> failure:<>>","response":"size:16"`,
		"etcd.apply.slow duration=1s key=/registry/pods/a operation=transaction response.size=#16")
	f(`"msg":"request stats","time spent":"1.5s","remote":"127.0.0.1:5","response type":"/etcdserverpb.KV/Txn","request count":1,"request size":793,"response count":0,"response size":39,"request content":"compare:<target:MOD key:\"/registry/a\" mod_revision:291 >"`,
		"etcd.request.slow duration=1.5s key=/registry/a operation=transaction response.count=#0 response.size=#39")
	f(`"msg":"request stats","time spent":"2s","response type":"/etcdserverpb.Lease/LeaseGrant","response count":-1,"response size":-1,"request content":""`,
		"etcd.request.slow duration=2s operation=lease_grant")
	f(`"msg":"trace[3] range","detail":"{range_begin:/registry/pods/; range_end:/registry/pods0; response_count:7; }","duration":"1.5s","steps":["trace[3] 'agreement'  (duration: 200ms)","trace[3] 'range keys from bolt db' {a:b; } (duration: 1.2s)","trace[3] 'assemble'  (duration: 100ms)"]`,
		"etcd.trace duration=1.5s key=/registry/pods/ operation=range range_end=/registry/pods0 response.count=#7 step.duration=1.2s step=range keys from bolt db")
	f(`"msg":"trace","trace_id":3,"operation":"put","detail":"{key:/a; req_size:9; }","duration":"1s","steps":["'process raft request'  (duration: 900ms)"]`,
		"etcd.trace duration=1s key=/a operation=put step.duration=0.9s step=process raft request")
	f(`"msg":"trace[3] linearizableReadLoop","detail":"{readStateIndex:368; }","duration":"1s","steps":[]`, "etcd.trace duration=1s operation=linearizableReadLoop")
	f(`"msg":"waiting for ReadIndex response took too long, retrying","sent-request-id":18446744073709551615,"retry-timeout":"500ms"`, "etcd.read_index.slow")
	f(`"msg":"timed out waiting for read index response (local node might have slow network)","timeout":"7s"`, "etcd.read_index.slow duration=7s")
	f(`"msg":"leader failed to send out heartbeat on time; took too long, leader is overloaded likely from slow disk","to":"b2","heartbeat-interval":"100ms","expected-duration":"200ms","exceeded-duration":"14.8s"`,
		"etcd.heartbeat.late duration=14.8s peer=b2")
	f(`"msg":"raft.node: a1 elected leader b2 at term 2"`, "etcd.leader.elected leader=b2 member=a1 term=#2")
	f(`"msg":"raft.node: a1 changed leader from a1 to b2 at term 3"`, "etcd.leader.changed leader=b2 member=a1 previous_leader=a1 term=#3")
	f(`"msg":"raft.node: a1 lost leader b2 at term 3"`, "etcd.leader.lost leader=b2 member=a1 term=#3")
	f(`"msg":"a1 is starting a new election at term 1"`, "etcd.election.started member=a1 term=#1")
	f(`"msg":"leadership transfer finished","local-member-id":"a1","old-leader-member-id":"a1","new-leader-member-id":"b2","took":"100ms"`,
		"etcd.leader.transferred duration=0.1s leader=b2 member=a1 previous_leader=a1")
	f(`"msg":"b2 [term 2] received MsgTimeoutNow from a1 and starts an election to get leadership."`, "etcd.leader.transferred member=b2 previous_leader=a1 term=#2")
	f(`"msg":"lost TCP streaming connection with remote peer","local-member-id":"a1","remote-peer-id":"b2","error":"EOF"`, "etcd.peer.lost error.type=connection_closed member=a1 peer=b2")
	f(`"msg":"prober detected unhealthy status","remote-peer-id":"b2","rtt":"525µs","error":"dial tcp 127.0.0.1:2380: connect: connection refused"`, "etcd.peer.lost error.type=connection_refused peer=b2")
	f(`"msg":"peer became active","peer-id":"b2"`, "etcd.peer.active peer=b2")
	f(`"msg":"dropped internal Raft message since sending buffer is full (overloaded network)","local-member-id":"a1","remote-peer-id":"b2","from":"a1"`, "etcd.peer.buffer_full member=a1 peer=b2")
	f(`"msg":"prober found high clock drift","remote-peer-id":"b2","clock-drift":"1m2s","rtt":"1ms"`, "etcd.peer.clock_drift duration=62s peer=b2")
	f(`"msg":"message exceeded backend quota; raising alarm","quota-size-bytes":16,"error":"etcdserver: no space"`, "etcd.quota.exceeded error.type=_OTHER")
	f(`"msg":"alarm raised","alarm":"NOSPACE","from":"a1"`, "etcd.quota.exceeded alarm=NOSPACE peer=a1")
	f(`"msg":"serving /health false due to an alarm","alarm":"memberID:1 alarm:NOSPACE "`, "etcd.quota.exceeded alarm=NOSPACE")
	f(`"msg":"alarm raised","alarm":"CORRUPT","from":"a1"`, "etcd.alarm.raised alarm=CORRUPT peer=a1")
	f(`"msg":"alarm disarmed","alarm":"NOSPACE","from":"a1"`, "etcd.alarm.cleared alarm=NOSPACE peer=a1")
	f(`"msg":"serving /health false; no leader"`, "etcd.health.check_failed")
	f(`"msg":"compact tree index","revision":3`, "etcd.compaction.started")
	f(`"msg":"finished scheduled compaction","compact-revision":3,"took":"250ms"`, "etcd.compaction.finished duration=0.25s")
	f(`"msg":"defragmenting","path":"db"`, "etcd.defragmentation.started")
	f(`"msg":"finished defragmenting directory","took":"28ms"`, "etcd.defragmentation.finished duration=0.028s")
	f(`"msg":"rejected connection on client endpoint","remote-addr":"10.0.0.7:5","server-name":"","error":"tls: failed to verify certificate: x509: certificate has expired or is not yet valid: current time 2026-04-07T00:52:13Z is after 2026-04-01T00:00:00Z"`,
		"etcd.connection.rejected client.address=10.0.0.7 error.type=certificate_expired")
	f(`"msg":"starting an etcd server","etcd-version":"3.6.17"`, "etcd.server.started version=3.6.17")
	f(`"msg":"received signal; shutting down","signal":"terminated"`, "etcd.server.stopping")

	f(`"msg":"slow fdatasync","took":"soon"`, "etcd.disk.slow_sync")
	f(`"msg":"slow fdatasync","took":"-1s"`, "etcd.disk.slow_sync")
	f(`"msg":"raft.node: nobody elected leader b2 at term 2"`, "")
	f(`"msg":"published local member to cluster through raft","local-member-id":"a1"`, "")
}

func TestRequestStatsAtDebugLevelAreNotSlow(t *testing.T) {
	line := strings.Replace(zapHeader, "warn", "debug", 1) + `"msg":"request stats","time spent":"1ms"}`
	assert.Empty(t, summary(line))
}

func TestText(t *testing.T) {
	f := func(message, want string) {
		t.Helper()
		assert.Equal(t, want, summary(textHeader+message))
		assert.Equal(t, want, summary(message), "as in systemd's journal")
	}
	f("sync duration of 1.200985047s, expected less than 1s", "etcd.disk.slow_sync duration=1.200985047s")
	f(`read-only range request "key:\"/registry/pods/\" range_end:\"/registry/pods0\" limit:500 " with result "range_response_count:0 size:4" took too long (2.28s) to execute`,
		"etcd.apply.slow duration=2.28s key=/registry/pods/ operation=range range_end=/registry/pods0 response.count=#0 response.size=#4")
	f(`read-only range request "key:\"/registry/health\" " with result "error:context canceled" took too long (2s) to execute`,
		"etcd.apply.slow duration=2s error.type=canceled key=/registry/health operation=range")
	f(`request "header:<ID:1 > txn:<compare:<target:MOD key:\"/registry/a\" mod_revision:3 > >" with result "size:16" took too long (150ms) to execute`,
		"etcd.apply.slow duration=0.15s key=/registry/a operation=transaction response.size=#16")
	f("apply entries took too long [1.5s for 3 entries]", "etcd.apply.slow duration=1.5s")
	f("waiting for ReadIndex response took too long, retrying (sent-request-id: 1, retry-timeout: 500ms)", "etcd.read_index.slow")
	f("timed out waiting for read index response (local node might have slow network) timeout: 7s", "etcd.read_index.slow duration=7s")
	f("timed out waiting for read index response", "etcd.read_index.slow")
	f("failed to send out heartbeat on time (exceeded the 100ms timeout for 1.5s, to b2)", "etcd.heartbeat.late duration=1.5s peer=b2")
	f("failed to send out heartbeat on time (exceeded the 100ms timeout for 1.5s)", "etcd.heartbeat.late duration=1.5s")
	f("a1 finished leadership transfer from a1 to b2 (took 100ms)", "etcd.leader.transferred duration=0.1s leader=b2 member=a1 previous_leader=a1")
	f("lost the TCP streaming connection with peer b2 (stream Message reader)", "etcd.peer.lost peer=b2")
	f("failed to dial b2 on stream Message (dial tcp 10.0.0.2:2380: i/o timeout)", "etcd.peer.lost error.type=timeout peer=b2")
	f("health check for peer b2 could not connect: dial tcp 10.0.0.2:2380: connect: connection refused", "etcd.peer.lost error.type=connection_refused peer=b2")
	f("peer b2 became inactive (message send to peer failed)", "etcd.peer.lost peer=b2")
	f("peer b2 became active", "etcd.peer.active peer=b2")
	f("dropped internal raft message to b2 since streamMsg's sending buffer is full (bad/overloaded network) [merged 9 repeated lines in 1s]", "etcd.peer.buffer_full peer=b2")
	f("the clock difference against peer b2 is too high [3.5s > 1s]", "etcd.peer.clock_drift duration=3.5s peer=b2")
	f("alarm NOSPACE raised by peer a1", "etcd.quota.exceeded alarm=NOSPACE peer=a1")
	f("/health error due to memberID:1 alarm:NOSPACE ", "etcd.quota.exceeded alarm=NOSPACE")
	f("store.index: compact 3", "etcd.compaction.started")
	f("finished scheduled compaction at 3 (took 28ms)", "etcd.compaction.finished duration=0.028s")
	f("starting to defragment the storage backend...", "etcd.defragmentation.started")
	f(`rejected connection from "10.0.0.7:5" (error "remote error: tls: bad certificate", ServerName "")`, "etcd.connection.rejected client.address=10.0.0.7 error.type=certificate")
	f("etcd Version: 3.4.16", "etcd.server.started version=3.4.16")
	f("received terminated signal, shutting down...", "etcd.server.stopping")
	f("failed to read config on disk (EOF)", "")
}

func TestKine(t *testing.T) {
	f := func(rest, want string) {
		t.Helper()
		assert.Equal(t, want, summary(kineHeader+rest))
	}
	f(`msg="Slow SQL (started: 2026-04-07 00:52:05.6 +0000 UTC m=+9.5) (total time: 8.4s): DELETE FROM kine"`, "kine.sql.slow duration=8.4s")
	f(`msg="Slow SQL: SELECT 1" duration=1.5s name=List started="2026-04-07T00:52:11.5Z"`, "kine.sql.slow duration=1.5s")
	f(`msg="Compact failed: failed to compact to revision 7: database is locked"`, "kine.compaction.failed error.type=database_locked")
	f(`msg="error in txn: exec (try: 500): database is locked"`, "kine.database.locked error.type=database_locked")
	f(`msg="Failed to list latest changes: database is locked"`, "kine.database.locked error.type=database_locked")
	f(`msg="error in txn: query (try: 0): context canceled"`, "")
	f(`msg="error while range on /registry/a/database is locked : context canceled"`, "")
	f(`msg="error while range on /registry/pods/ /registry/pods0: dial tcp 10.0.0.9:5432: connect: connection refused"`,
		"kine.database.failed error.type=connection_refused")
	f(`msg="failed to list nodes: dial tcp 127.0.0.1:6443: connect: connection refused"`, "")
	f(`msg="saving container state: database is locked"`, "")
}

func TestTextHeader(t *testing.T) {
	f := func(line, want string) {
		t.Helper()
		parsed := parse(line)
		at := time.Unix(0, parsed.Time).UTC().Format(time.RFC3339Nano)
		assert.Equal(t, want, fmt.Sprintf("%s %s %s: %s", at, parsed.Severity, parsed.Pairs.Get("logger"), parsed.Message))
	}
	f("2026-04-07 00:52:13.461716 W | wal: slow", "2026-04-07T00:52:13.461716Z WARN wal: slow")
	f("2019-12-31 23:59:59.000001 N | etcdserver/membership: a: b", "2019-12-31T23:59:59.000001Z INFO etcdserver/membership: a: b")
	f("2024-02-29 00:52:13.000000 C | etcdmain: no", "2024-02-29T00:52:13Z FATAL etcdmain: no")
	f("raft2026/04/07 00:52:13 INFO: text", "2026-04-07T00:52:13Z INFO raft: text")
	f("2026-13-07 00:52:13.461716 W | wal: slow", "1970-01-01T00:00:00Z  : 2026-13-07 00:52:13.461716 W | wal: slow")
}

func TestWrote(t *testing.T) {
	f := func(text string, want bool) {
		t.Helper()
		assert.Equal(t, want, etcd.Wrote(text), text)
	}
	const zap = `{"level":"warn","ts":"2026-04-07T00:52:13.461716+0800",`
	f(zap+`"caller":"wal/wal.go:845","msg":"a"}`, true)
	f(zap+`"caller":"txn/util.go:93","msg":"a"}`, true)
	f(zap+`"logger":"raft","caller":"v3@v3.6.0/raft.go:970","msg":"a"}`, true)
	f(zap+`"logger":"raft","caller":"etcdserver/zap_raft.go:77","msg":"a"}`, true)
	f(`{"caller":"wal/wal.go:845","level":"warn","msg":"a"}`, true)
	f(textHeader+"a", true)
	f("raft2026/04/07 00:52:13 INFO: a", true)
	f("panic: page 9 already freed\n\ngoroutine 1 [running]:\ngo.etcd.io/bbolt.(*freelist).free()", true)

	f(zap+`"logger":"etcd-client","caller":"v3@v3.6.4/retry_interceptor.go:65","msg":"a"}`, false)
	f(zap+`"logger":"etcd-client","caller":"v3/client.go:210","msg":"a"}`, false)
	f(zap+`"caller":"clientv3/retry_interceptor.go:61","msg":"a"}`, false)
	f(zap+`"caller":"storage/upload.go:1","msg":"a"}`, false)
	f(`{"ts":1775523133503.1,"caller":"storage/util.go:1","msg":"a","v":0}`, false)
	f(`{"kind":"Event","requestObject":{"caller":"wal/wal.go:845"}}`, false)
	f("2017-04-07 00:52:13.461716 I | http: TLS handshake error from 10.0.0.7:5: EOF", false)
	f("panic: a\n\ngoroutine 1 [running]:\ngo.etcd.io/bbolt.Open()\nk8s.io/apiserver/pkg/server.Run()", false)
	f("W0407 00:52:13.503100       1 a.go:1] etcdserver: request timed out", false)
	f("", false)
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"etcd/v3.4-text.log", "etcd/v3.6-json.log"} {
		for line := range strings.Lines(logtest.Read(f, logtest.Testdata(name))) {
			f.Add(strings.TrimSuffix(line, "\n"))
		}
	}
	f.Add(kineHeader + `msg="Slow SQL (started: 1) (total time: 8.4s): a"`)
	f.Fuzz(func(t *testing.T, line string) {
		if _, isText := etcd.ParseText(line); isText {
			require.True(t, etcd.Wrote(line))
		}
		parsed := parse(line)
		if !strings.HasPrefix(parsed.Event, "etcd.") && !strings.HasPrefix(parsed.Event, "kine.") {
			return
		}
		seen := map[string]bool{}
		for _, a := range parsed.Details {
			require.False(t, seen[a.Key], "%s is set twice", a.Key)
			seen[a.Key] = true
			require.GreaterOrEqual(t, a.Float, 0.0)
			require.GreaterOrEqual(t, a.Int, int64(0))
		}
	})
}
