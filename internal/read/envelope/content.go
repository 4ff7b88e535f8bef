package envelope

import "github.com/apiserverlog/apiserverlog/internal/format/etcd"

// ServiceOfText returns the service that an entry's own text shows, or "".
// It counts only where no wrapper, banner or path names one.
func ServiceOfText(text string) string {
	if etcd.Wrote(text) {
		return etcd.Service
	}
	return ""
}
