package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	noneMatches = "None matches the command's filters."
	etcdLine    = `{"level":"warn","ts":"2024-03-05T12:00:00.000Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.5s","expected-duration":"1s"}` + "\n"
)

func TestAFilterThatMatchesNothingIsNoMissingLog(t *testing.T) {
	page := writePage(t, "--user", "no-such-user", recorded("v1.29.4-oracle.audit.jsonl"))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		for _, lane := range []string{".lane-load", ".lane-slow", ".lane-failed"} {
			assert.Contains(t, b.text(lane), noneMatches)
		}
		assert.NotRegexp(t, "Add the audit log|(?i)the whole log", b.text("main"))
		tiles := b.texts(".tile")
		assert.Equal(t, "0\nslow requests\nin the matching requests", tiles[0])
		assert.Equal(t, "0\nfailed webhook calls\nin the matching requests", tiles[3])
		assert.Equal(t, "Not logged\nAdd the apiserver's log to see errors.", tiles[4], "that log is missing")
	})
}

func TestALogOutsideTheChosenTimeIsNoMissingLog(t *testing.T) {
	logs := []string{
		"--year", "2024",
		writeLog(t, auditEvent(1, "alice", 200, 0, 900), auditEvent(2, "alice", 200, 60_000, 1)),
		writeLog(t, logLine("E", 0, "a.go", "broken")),
		writeLog(t, etcdLine),
	}
	empty := writePage(t, append(logs[:3:3], "--since", "13:00")...)
	inBrowsers(t, writePage(t, append(logs, "--since", "12:00:30")...), func(t *testing.T, b browser) {
		assert.NotRegexp(t, "Not logged|(?i)the whole log", b.text("main"))
		assert.Contains(t, b.text(".lane-problems"), noneMatches)
		assert.Contains(t, b.text(".lane-etcd"), noneMatches)
		assert.Equal(t, "0\nerrors\nin the chosen time", b.texts(".tile")[4])
		assert.Equal(t, "All matching requests", b.text("#profile-section h2"))

		b.navigate("file://" + empty)
		assert.Contains(t, b.text("h1"), "chosen time")
		assert.Zero(t, b.count("#advice"))
	})
}

func TestBlocksThatAFilterLeavesOutStillShowSlowRequests(t *testing.T) {
	page := writePage(t, "--year", "2024", "--user", "nobody", writeLog(t, webhookBlock(1, "a.example.com", 0, 900), logLine("E", 0, "a.go", "broken")))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		assert.Contains(t, b.text(".lane-slow"), noneMatches)
		assert.Contains(t, b.text(".lane-load"), "Add the audit log")
		assert.Equal(t, "1\nerror\nof all clients", b.texts(".tile")[4])
	})
}

func TestAnotherServicesPageDoesNotAskForTheLogsThatItLeavesOut(t *testing.T) {
	page := writePage(t, "--service", "etcd", writeLog(t, auditEvent(1, "alice", 503, 0, 900)), writeLog(t, etcdLine))
	inBrowsers(t, page, func(t *testing.T, b browser) {
		assert.NotRegexp(t, "Not logged|Add the audit log|The whole log", b.text("main"))
		assert.Equal(t, "Left out\nReport without --service to see failed webhook calls.", b.texts(".tile")[3])
	})
}
