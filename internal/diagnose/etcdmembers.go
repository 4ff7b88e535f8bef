package diagnose

import (
	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
)

// etcdMembers learns which member wrote each log, because most of etcd's lines do not say.
// Its keys are pods, hosts or files.
type etcdMembers map[string]etcdMember

type etcdMember struct {
	// name is the pod or the host, or else the member's id.
	name string
	// isMixed says that one file holds the lines of several members.
	isMixed bool
}

func (m etcdMembers) addEntry(e *Entry) {
	name := e.Host
	if name == "" {
		name = e.Detail(etcd.Member).Text
	}
	if name == "" {
		return
	}
	server := clip.Prefix(e.server(), clip.Long)
	known, isKnown := m[server]
	switch {
	case !isKnown && len(m) < maxServers:
		m[clip.Copy(server, clip.Long)] = etcdMember{name: clip.Copy(name, clip.Long)}
	case isKnown && !known.isMixed && known.name != clip.Prefix(name, clip.Long):
		m[clip.Copy(server, clip.Long)] = etcdMember{isMixed: true}
	}
}

// nameOf returns "" if the log does not show which member wrote it.
func (m etcdMembers) nameOf(server string) string { return m[server].name }
