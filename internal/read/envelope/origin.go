package envelope

import (
	"cmp"
	"path/filepath"
	"strings"
)

// Origin is what a wrapper, banner or path says of who wrote a line. Any field can be empty.
type Origin struct {
	Service   string
	Namespace string
	Pod       string
	PodUID    string
	Container string
	Host      string
	Instance  string
	// Writer tells apart the streams or processes of one service.
	Writer string
}

// Same is ==, made fast for the usual origin, which names nothing but a stream.
func (o *Origin) Same(other *Origin) bool {
	if o.isBare() && other.isBare() {
		return o.Writer == other.Writer
	}
	return o.Host == other.Host && o.Pod == other.Pod && *o == *other
}

func (o *Origin) isBare() bool {
	return len(o.Service)|len(o.Namespace)|len(o.Pod)|len(o.PodUID)|len(o.Container)|len(o.Host)|len(o.Instance) == 0
}

// Within fills in what a line's wrapper left out from what surrounds the line.
func (o Origin) Within(outer Origin) Origin {
	if o.Service != "" || o.Pod != "" {
		return o
	}
	outer.Writer = o.Writer
	if o.Host != "" {
		outer.Host = o.Host
	}
	return outer
}

// components maps the names under which control-plane programs are packaged to their own.
// Longer names come before those that they contain.
var components = [...][2]string{
	{"kube-apiserver", "kube-apiserver"},
	{"kube-audit", "kube-apiserver"},
	{"kube-controller-manager", "kube-controller-manager"},
	{"cloud-controller-manager", "cloud-controller-manager"},
	{"kube-scheduler", "kube-scheduler"},
	{"kube-proxy", "kube-proxy"},
	{"microk8s.daemon-apiserver-kicker", "microk8s.daemon-apiserver-kicker"},
	{"microk8s.daemon-apiserver-proxy", "microk8s.daemon-apiserver-proxy"},
	{"microk8s.daemon-apiserver", "kube-apiserver"},
	{"microk8s.daemon-kubelet", "kubelet"},
	{"kubelet", "kubelet"},
	{"etcd", "etcd"},
}

// componentIn returns the control-plane program that a pod, stream or file is named after, or "".
func componentIn(name string) string {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "snap."), "k8s.") // Canonical's snaps
	for _, c := range components {
		if rest, ok := strings.CutPrefix(name, c[0]); ok && (rest == "" || strings.IndexByte("-._", rest[0]) >= 0) {
			return c[1]
		}
	}
	return ""
}

// ServiceOfUnit names the service of a systemd unit, syslog tag or log stream.
func ServiceOfUnit(unit string) string {
	if component := componentIn(unit); component != "" {
		return component
	}
	if unit == "docker" || unit == "podman" || len(unit) == 12 && strings.Trim(unit, "0123456789abcdef") == "" {
		return "" // A container's lines are tagged with its id or the command that ran it, which name no service.
	}
	return strings.TrimSuffix(unit, ".service")
}

// InContainer is the origin of a container's lines. A sidecar keeps its own name.
func InContainer(namespace, pod, container string) Origin {
	// Docker's name for it: /k8s_<container>_<pod>_<namespace>_<uid>_<attempt>
	container = strings.TrimPrefix(container, "/")
	if strings.HasPrefix(container, "k8s_") {
		if parts := strings.Split(container, "_"); len(parts) >= 4 {
			container, pod, namespace = parts[1], parts[2], parts[3]
		}
	}
	o := Origin{Service: container, Namespace: namespace, Pod: pod, Container: container}
	if container == "apiserver" && strings.HasPrefix(pod, "kube-apiserver") {
		o.Service = "kube-apiserver"
	}
	return o
}

// FromPath reads what a log file's path says.
func FromPath(path string) Origin {
	parts := strings.Split(filepath.ToSlash(path), "/")
	back := func(n int) string {
		if n >= len(parts) {
			return ""
		}
		return parts[len(parts)-1-n]
	}
	// The kubelet's: pods/<namespace>_<pod>_<uid>/<container>/0.log
	if pod := strings.Split(back(2), "_"); len(pod) == 3 && back(3) == "pods" {
		o := InContainer(pod[0], pod[1], back(1))
		o.PodUID = pod[2]
		return o
	}
	// Its links: containers/<pod>_<namespace>_<container>-<id>.log
	if link := strings.Split(back(0), "_"); len(link) == 3 && back(1) == "containers" {
		return InContainer(link[1], link[0], link[2][:max(strings.LastIndexByte(link[2], '-'), 0)])
	}
	// must-gather: <namespace>/pods/<pod>/<container>/<container>/logs/current.log
	if back(1) == "logs" && back(5) == "pods" {
		return InContainer(back(6), back(4), back(3))
	}
	// cluster-info dump --output-directory: <namespace>/<pod>/logs.txt
	if back(0) == "logs.txt" && back(2) == "kube-system" {
		return Origin{Service: cmp.Or(componentIn(back(1)), back(1)), Namespace: back(2), Pod: back(1)}
	}
	// A log named after one of the apiserver's neighbours. "etcd-outage.log" is not etcd's.
	name, _, _ := strings.Cut(back(0), ".")
	if componentIn(name) == name {
		return Origin{Service: name}
	}
	return Origin{}
}

// FromBanner reads a line that starts or ends a section of a dump:
//
//	==> kube-apiserver [0a1b2c3d4e5f] <==
//	==== START logs for container kube-apiserver of pod kube-system/kube-apiserver-n1 ====
func FromBanner(line string) (section Origin, ok bool) {
	line = strings.TrimSpace(strings.TrimPrefix(line, "* "))
	if title, ok := between(line, "==> ", " <=="); ok {
		title, _, _ = strings.Cut(title, " [")
		if strings.ContainsAny(title, "/.") { // As tail prints it.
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

func between(s, prefix, suffix string) (string, bool) {
	s, hasPrefix := strings.CutPrefix(s, prefix)
	s, hasSuffix := strings.CutSuffix(s, suffix)
	return s, hasPrefix && hasSuffix && len(s) <= MaxPrefix
}
