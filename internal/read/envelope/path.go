package envelope

import (
	"cmp"
	"path/filepath"
	"strings"
)

// FromPath reads what a log file's path says.
func FromPath(path string) Origin {
	parts := strings.Split(filepath.ToSlash(path), "/")
	// back(0) is the file's name, back(1) its folder's, and so on.
	back := func(n int) string {
		if n >= len(parts) {
			return ""
		}
		return parts[len(parts)-1-n]
	}
	// The kubelet's files: pods/<namespace>_<pod>_<uid>/<container>/0.log
	if pod := strings.Split(back(2), "_"); len(pod) == 3 && back(3) == "pods" {
		o := InContainer(pod[0], pod[1], back(1))
		o.PodUID = pod[2]
		return o
	}
	// The kubelet's links: containers/<pod>_<namespace>_<container>-<id>.log
	if link := strings.Split(back(0), "_"); len(link) == 3 && back(1) == "containers" {
		beforeID := max(strings.LastIndexByte(link[2], '-'), 0)
		return InContainer(link[1], link[0], link[2][:beforeID])
	}
	// must-gather: <namespace>/pods/<pod>/<container>/<container>/logs/current.log
	if back(1) == "logs" && back(5) == "pods" {
		return InContainer(back(6), back(4), back(3))
	}
	// cluster-info dump --output-directory: <namespace>/<pod>/logs.txt
	if back(0) == "logs.txt" && back(2) == "kube-system" {
		return Origin{Service: cmp.Or(componentIn(back(1)), back(1)), Namespace: back(2), Pod: back(1)}
	}
	// A file can be named after a component. The name must be exact, because "etcd-outage.log" is not etcd's log.
	name, _, _ := strings.Cut(back(0), ".")
	if componentIn(name) == name {
		return Origin{Service: name}
	}
	return Origin{}
}
