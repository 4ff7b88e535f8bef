package envelope

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/etcd"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// unwrapK0s reads the logrus line in which k0s passes on a component's output, often inside a journal's line:
//
//	time="2026-04-07 00:52:13" level=info msg="text" component=kube-apiserver stream=stderr
func unwrapK0s(l *Line) bool {
	if !strings.HasPrefix(l.Text, `time="`) {
		return false
	}
	pairs, _ := klog.ParsePairs(l.Text, nil)
	component := pairs.Get("component")
	message := pairs.Get("msg")
	// k0s's own lines name a component too, but have neither a stream nor another logger's header.
	isPassedOn := pairs.Get("stream") != "" || klog.HasStamp(message) || etcd.Wrote(message)
	if component == "" || !isPassedOn {
		return false
	}
	l.Text = message
	l.Origin.Service = ServiceOfUnit(component)
	if l.Time == 0 {
		l.Time = ParseTime(pairs.Get("time"))
	}
	return true
}
