package envelope

import (
	"strings"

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
	if component == "" || pairs.Get("stream") == "" && !klog.HasStamp(pairs.Get("msg")) {
		return false
	}
	l.Text, l.Origin.Service = pairs.Get("msg"), ServiceOfUnit(component)
	if l.Time == 0 {
		l.Time = ParseTime(pairs.Get("time"))
	}
	return true
}
