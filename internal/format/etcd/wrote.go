package etcd

import "strings"

// callerWithin is how far into a JSON entry its caller may start. Only the level, time and logger come before it.
const callerWithin = 160

// Wrote reports whether etcd's server wrote an entry. The lines of etcd's client, which an
// apiserver prints, are not the server's. The first bytes rule out a klog line or an audit event.
func Wrote(text string) bool {
	if text == "" {
		return false
	}
	switch text[0] {
	case '{':
		return wroteJSON(text)
	case '2', 'r':
		return StartsText(text)
	case 'p':
		return isServerPanic(text)
	case '[':
		return strings.HasPrefix(text, "[WARNING] Deprecated '--logger=capnslog'")
	}
	return false
}

func wroteJSON(text string) bool {
	if strings.HasPrefix(text, `{"kind":`) || strings.HasPrefix(text, `{"ts":`) {
		return false
	}
	const callerKey = `"caller":"`
	head := text[:min(len(text), callerWithin)]
	start := strings.Index(head, callerKey)
	if start < 0 {
		return false
	}
	file, _, _ := strings.Cut(text[start+len(callerKey):], ":")
	return isServerFile(file) || strings.Contains(text, `"logger":"raft"`)
}

// isServerFile reports whether zap's `folder/file.go` is code that only etcd's server runs.
func isServerFile(path string) bool {
	folder, file, _ := strings.Cut(path, "/")
	// The folder at the root of a module has the module's version, as in v3@v3.6.0.
	folder, _, _ = strings.Cut(folder, "@")
	switch folder {
	case "etcdserver", "etcdmain", "etcdhttp", "rafthttp", "traceutil", "mvcc", "wal", "v3rpc", "v3alarm",
		"v3compactor", "v3discovery", "v2discovery", "v2http", "v2store", "bbolt", "osutil", "grpclog", "zapgrpc":
		return true
	case "raft", "v3":
		// etcd's client is in a folder named v3 too.
		return isRaftFile(file)
	}
	return serverFiles[path]
}

func isRaftFile(file string) bool {
	switch file {
	case "raft.go", "node.go", "rawnode.go", "log.go", "log_unstable.go", "storage.go", "zap_raft.go":
		return true
	}
	return false
}

// serverFiles lists the server's files in folders whose names other programs use too.
var serverFiles = map[string]bool{
	"api/capability.go":         true,
	"apply/apply.go":            true,
	"apply/backend.go":          true,
	"apply/uber_applier.go":     true,
	"auth/range_perm_cache.go":  true,
	"auth/simple_token.go":      true,
	"auth/store.go":             true,
	"backend/backend.go":        true,
	"backend/batch_tx.go":       true,
	"backend/verify.go":         true,
	"embed/config.go":           true,
	"embed/config_logging.go":   true,
	"embed/config_tracing.go":   true,
	"embed/etcd.go":             true,
	"embed/serve.go":            true,
	"fileutil/fileutil.go":      true,
	"fileutil/purge.go":         true,
	"flags/flag.go":             true,
	"lease/lessor.go":           true,
	"membership/cluster.go":     true,
	"membership/confstate.go":   true,
	"membership/downgrade.go":   true,
	"membership/store.go":       true,
	"membership/storev2.go":     true,
	"netutil/netutil.go":        true,
	"read/read.go":              true,
	"schedule/schedule.go":      true,
	"schema/actions.go":         true,
	"schema/alarm.go":           true,
	"schema/confstate.go":       true,
	"schema/membership.go":      true,
	"schema/migration.go":       true,
	"schema/schema.go":          true,
	"snap/db.go":                true,
	"snap/snapshotter.go":       true,
	"storage/backend.go":        true,
	"storage/quota.go":          true,
	"storage/util.go":           true,
	"transport/listener.go":     true,
	"transport/listener_tls.go": true,
	"txn/range.go":              true,
	"txn/txn.go":                true,
	"txn/util.go":               true,
	"verify/verify.go":          true,
	"version/downgrade.go":      true,
	"version/manager.go":        true,
	"version/monitor.go":        true,
}

// isServerPanic reports whether text is a panic in etcd's server or its database. A stack that
// also has Kubernetes code is that of a program which embeds etcd.
func isServerPanic(text string) bool {
	if !strings.HasPrefix(text, "panic: ") || strings.Contains(text, "k8s.io/") {
		return false
	}
	for _, frame := range [...]string{"\ngo.etcd.io/etcd/server/", "\ngo.etcd.io/etcd/etcdserver", "\ngo.etcd.io/bbolt"} {
		if strings.Contains(text, frame) {
			return true
		}
	}
	return false
}
