package envelope

import "strings"

// unwrapKubectl reads what `kubectl logs --prefix --timestamps`, must-gather and stern put before a line:
//
//	[pod/kube-apiserver-n1/kube-apiserver] 2026-04-07T00:52:13.503187654Z text
//	kube-apiserver-n1 kube-apiserver text
func unwrapKubectl(l *Line) bool {
	hasPrefix := cutPodPrefix(l)
	if !hasPrefix {
		hasPrefix = cutSternPrefix(l)
	}
	stamp, rest, ok := cutTimestamp(l.Text)
	if !ok {
		return hasPrefix
	}
	// Programs start their own lines with a time too, but seldom with all nine decimals.
	if !hasPrefix && !hasNineDecimals(stamp) {
		return false
	}
	at := ParseTime(stamp)
	if at == 0 {
		return hasPrefix
	}
	l.Text = rest
	l.Time = at
	return true
}

func hasNineDecimals(stamp string) bool {
	const point = len("2026-04-07T00:52:13")
	return len(stamp) > point && stamp[point] == '.' && strings.IndexAny(stamp[point+1:], "Z+-") == 9
}

// cutPodPrefix takes off `[pod/<pod>/<container>] `.
func cutPodPrefix(l *Line) bool {
	rest, ok := strings.CutPrefix(l.Text, "[pod/")
	if !ok {
		return false
	}
	reference, text, closed := strings.Cut(rest, "]")
	pod, container, _ := strings.Cut(reference, "/")
	if !closed || !isName(pod) || !isName(container) {
		return false
	}
	l.Text = strings.TrimPrefix(text, " ")
	l.Origin = InContainer("", pod, container)
	return true
}

// cutSternPrefix takes off `[kube-system] <pod> <container> `. Any line could start with two words, so it
// accepts only a control-plane pod, whose name starts with its container's.
func cutSternPrefix(l *Line) bool {
	namespace := ""
	rest, inKubeSystem := strings.CutPrefix(l.Text, "kube-system ")
	if inKubeSystem {
		namespace = "kube-system"
	}
	pod, rest, _ := strings.Cut(rest, " ")
	container, text, _ := strings.Cut(rest, " ")
	if container == "" || componentIn(pod) != container || !isName(pod) {
		return false
	}
	l.Text = text
	l.Origin = InContainer(namespace, pod, container)
	return true
}

// maxNameLen is the longest name of a Kubernetes object or a host.
const maxNameLen = 253

// isName reports whether s could name a Kubernetes object.
func isName(s string) bool {
	return s != "" && len(s) <= maxNameLen && consistsOf(s, "abcdefghijklmnopqrstuvwxyz0123456789-.")
}
