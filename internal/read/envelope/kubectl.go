package envelope

import "strings"

// unwrapKubectl reads what `kubectl logs --prefix --timestamps`, must-gather and stern put before a line:
//
//	[pod/kube-apiserver-n1/kube-apiserver] 2026-04-07T00:52:13.503187654Z text
//	kube-apiserver-n1 kube-apiserver text
func unwrapKubectl(l *Line) bool {
	found := cutPodPrefix(l) || cutSternPrefix(l)
	// Programs start their own lines with a time too, but seldom with all nine digits.
	stamp, rest, ok := cutTimestamp(l.Text)
	if ok && (found || hasNineDigits(stamp)) {
		if t := ParseTime(stamp); t != 0 {
			l.Text, l.Time, found = rest, t, true
		}
	}
	return found
}

func hasNineDigits(stamp string) bool {
	const end = len("2026-04-07T00:52:13.503187654")
	return len(stamp) > end && stamp[19] == '.' && strings.IndexAny(stamp[20:], "Z+-") == end-20
}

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
	l.Text, l.Origin = strings.TrimPrefix(text, " "), InContainer("", pod, container)
	return true
}

// cutSternPrefix knows a static pod by its name, which starts with its container's.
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
	l.Text, l.Origin = text, InContainer(namespace, pod, container)
	return true
}

// isName reports whether s could name a Kubernetes object.
func isName(s string) bool {
	return s != "" && len(s) <= 253 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-.") == ""
}
