package etcd

import (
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

// FindKine looks up a message of logrus among kine's, and reports whether it is one.
func (m *Match) FindKine(message string, pairs klog.Pairs) bool {
	m.reset()
	if m.tryPatterns(kinePatterns, message) {
		m.readField("duration", pairs.Get("duration"))
		return true
	}
	isLocked := strings.Contains(message, lockedText) || strings.Contains(pairs.Get("error"), lockedText)
	if !isLocked || !isKineFailure(message) {
		return false
	}
	m.Name = KineDatabaseLocked
	m.readError(lockedText)
	return true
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
