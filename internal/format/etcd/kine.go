package etcd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// lockedText is how SQLite and dqlite refuse a statement while another holds the database.
const lockedText = "database is locked"

var kinePatterns = []pattern{
	newPattern(KineSlowSQL, `Slow SQL (started: {}) (total time: {duration}): `),
	// Newer versions print the duration as a field.
	newPattern(KineSlowSQL, `Slow SQL: `),
	newPattern(KineCompactionFailed, `Compact failed: {error}`),
}

// kineFailures are the starts, in lower case, of the messages in which kine or k8s-dqlite reports a failed
// statement. Other programs in the same journal use SQLite too, so the error alone does not show kine.
var kineFailures = [...]string{
	"error in txn", "error in put", "error in compact", "error while range on ",
	"failed to list ", "fail to list ", "failed to create health check key", "failed to get current revision",
	"failed to compact", "failed to trigger compaction", "post-compact operations failed", "ttl ",
}

// kineCalls are the starts of the messages that only kine prints. Many parts of k3s report a refused connection.
var kineCalls = []string{"error in txn", "error while range on "}

// databaseFaults are the errors of a database that is gone, full or damaged.
var databaseFaults = []string{
	"connection refused", "no route to host", "database or disk is full", "no space left on device", "database disk image is malformed",
}

// FindKine looks up a message of logrus among kine's, and reports whether it is one.
func (m *Match) FindKine(message string, pairs klog.Pairs) bool {
	m.reset()
	if m.tryPatterns(kinePatterns, message) {
		m.readField("duration", pairs.Get("duration"))
		return true
	}
	reason := lastLink(cmp.Or(pairs.Get("error"), message))
	switch {
	case strings.HasPrefix(reason, lockedText) && isKineFailure(message):
		m.Name = KineDatabaseLocked
	case startsWithAny(reason, databaseFaults) && startsWithAny(message, kineCalls):
		m.Name = KineDatabaseFailed
	default:
		return false
	}
	m.readError(reason)
	return true
}

// lastLink returns the innermost error of a message. A key that a client chose can only come before it.
func lastLink(message string) string {
	const separator = ": "
	if i := strings.LastIndex(message, separator); i >= 0 {
		return message[i+len(separator):]
	}
	return message
}

func startsWithAny(text string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

func isKineFailure(message string) bool {
	for _, start := range kineFailures {
		if len(message) >= len(start) && strings.EqualFold(message[:len(start)], start) {
			return true
		}
	}
	// k8s-dqlite counts its tries, as in `exec (try: 500): database is locked`.
	return strings.Contains(message, " (try: ")
}
