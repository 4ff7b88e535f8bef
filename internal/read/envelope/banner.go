package envelope

import "strings"

// FromBanner reads a line that starts or ends a section of a dump:
//
//	==> kube-apiserver [0a1b2c3d4e5f] <==
//	==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-n1 ====
func FromBanner(line string) (section Origin, ok bool) {
	// klog indents each line of a multi-line value with a tab, and a value can hold any text.
	if strings.HasPrefix(line, "\t") {
		return Origin{}, false
	}
	line = strings.TrimSpace(strings.TrimPrefix(line, "* "))
	if title, ok := between(line, "==> ", " <=="); ok {
		title, _, _ = strings.Cut(title, " [")
		if strings.ContainsAny(title, "/.") { // tail prints a file's path here.
			return FromPath(title), true
		}
		return Origin{Service: title}, true
	}
	if title, ok := between(line, "==== START logs for container ", " ===="); ok {
		container, reference, _ := strings.Cut(title, " of pod ")
		namespace, pod, _ := strings.Cut(reference, "/")
		return InContainer(namespace, pod, container), true
	}
	_, ok = between(line, "==== END logs for ", " ====")
	return Origin{}, ok
}

// between returns what stands between a prefix and a suffix, if s has both and it is short enough for a title.
func between(s, prefix, suffix string) (string, bool) {
	s, hasPrefix := strings.CutPrefix(s, prefix)
	s, hasSuffix := strings.CutSuffix(s, suffix)
	return s, hasPrefix && hasSuffix && len(s) <= MaxPrefix
}
