package etcd_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// readCall takes a message, and then keys and values in turn.
func readCall(message string, fields ...string) (etcd.Call, bool) {
	var pairs klog.Pairs
	for i := 0; i < len(fields); i += 2 {
		pairs = append(pairs, klog.Pair{Key: fields[i], Value: fields[i+1]})
	}
	var match etcd.Match
	match.Find("warn", message, pairs)
	return etcd.ReadCall(match.Name, message, pairs, match.Attributes)
}

func TestACallHasItsStartInAnyZoneAndVersion(t *testing.T) {
	want := time.Date(2026, 4, 7, 0, 52, 13, 461e6, time.UTC).UnixNano()
	for _, start := range []string{"2026-04-07T00:52:13.461Z", "2026-04-07T08:52:13.461000+0800", "2026-04-07T06:22:13.461+05:30"} {
		old, isCall := readCall("trace[7] range", "start", start, "duration", "1.5s")
		require.True(t, isCall, start)
		assert.Equal(t, want, old.Start)
		assert.Equal(t, 1500*time.Millisecond, old.Length())
		assert.EqualValues(t, 7, old.Number)

		recent, _ := readCall("trace", "trace_id", "7", "operation", "range", "start", start, "duration", "1.5s")
		assert.Equal(t, old, recent)
	}
}

func TestALineWithoutBelievableTimesIsNoCall(t *testing.T) {
	const start = "2026-04-07T00:52:13Z"
	for _, times := range [][2]string{{"", "1s"}, {"0001-01-01T00:00:00Z", "1s"}, {"9999-01-01T00:00:00Z", "1s"}, {start, ""}, {start, "-1s"}, {start, "2540400h"}} {
		_, isCall := readCall("request stats", "start time", times[0], "time spent", times[1])
		assert.False(t, isCall, times)
	}
}

func TestWhatACallDoesIsNotReadFromItsKey(t *testing.T) {
	f := func(content string, creates, readsNoValues bool) {
		t.Helper()
		call, _ := readCall("request stats", "start time", "2026-04-07T00:52:13Z", "time spent", "1s", "request content", content)
		assert.Equal(t, creates, call.Creates, content)
		assert.Equal(t, readsNoValues, call.ReadsNoValues, content)
	}
	const create = `compare:<target:MOD key:"/registry/pods/a/b" mod_revision:0 > success:<request_put:<key:"/registry/pods/a/b" value_size:9 >> failure:<>`
	f(create, true, false)
	f(strings.Replace(create, "revision:0", "revision:70", 1), false, false)
	f(`key:"/registry/pods/" range_end:"/registry/pods0" count_only:true `, false, true)
	f(`key:"/registry/roles/a/\" mod_revision:0 count_only:true" limit:1 `, false, false)
}
