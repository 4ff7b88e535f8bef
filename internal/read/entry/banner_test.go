package entry

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

var banners = []string{
	"==> sidecar <==",
	"==> /var/log/containers/etcd.log <==",
	"==== START logs for container app of pod ns/p ====",
	"==== END logs for container app of pod ns/p ====",
}

func TestABannerInsideAValueStartsNoSection(t *testing.T) {
	const section = "==> kube-apiserver [0a1b] <=="
	for _, banner := range banners {
		for _, indent := range []string{"\t", "    ", ""} {
			value := []string{valueStart, indent + "output follows", indent + banner, indent + "done", " >"}
			for _, wrapper := range []string{"", criFull, "> "} {
				r := readLog(section, behind(wrapper, value...), wrapper+info+"a")
				assert.Equal(t, section, r.Banner)
				assert.Equal(t, []string{section, join(value...), info + "a"}, r.take())
			}
		}
		assert.Empty(t, readLog("\t"+banner, " >").Banner, "the value's start is missing")
	}
}

func TestABannerEndsAValueThatWasCut(t *testing.T) {
	for _, banner := range banners {
		r := readLog(valueStart, "\tcut", banner, info+"a")
		assert.Equal(t, banner, r.Banner)
		assert.Equal(t, []string{incomplete(valueStart, "\tcut"), banner, info + "a"}, r.take())
	}
}

// behind joins lines, each behind a wrapper's prefix.
func behind(prefix string, lines ...string) string {
	wrapped := make([]string, len(lines))
	for i, line := range lines {
		wrapped[i] = prefix + line
	}
	return join(wrapped...)
}
