package diagnose

import (
	"cmp"
	"slices"
)

// maxFiles is more than the apiservers of one cluster.
const maxFiles = 8

// fileCounts counts the requests of some time by the file that shows them. Files that cover one time are different servers'.
type fileCounts []fileCount

type fileCount struct {
	file     string
	requests int32
	harmed   int32
}

func countOf(isSo bool) int32 {
	if isSo {
		return 1
	}
	return 0
}

func (c *fileCounts) add(added fileCount) {
	i := slices.IndexFunc(*c, func(known fileCount) bool { return known.file == added.file })
	switch {
	case i >= 0:
		(*c)[i].requests += added.requests
		(*c)[i].harmed += added.harmed
	case len(*c) < maxFiles:
		*c = append(*c, added)
	}
}

// loneSufferer returns the one file that has the harm while the others show many requests and almost none.
// It also returns the number of those other requests, which is 0 if there is no such file.
func (c fileCounts) loneSufferer() (file string, others int64) {
	const leastOthers = 20
	if len(c) < 2 {
		return "", 0
	}
	worst := slices.MaxFunc(c, func(a, b fileCount) int { return cmp.Compare(a.harmed, b.harmed) })
	var othersHarmed int64
	for _, one := range c {
		if one.file != worst.file {
			others += int64(one.requests)
			othersHarmed += int64(one.harmed)
		}
	}
	worstShare := float64(worst.harmed) / float64(worst.requests)
	if others < leastOthers || 20*float64(othersHarmed)/float64(others) >= worstShare {
		return "", 0
	}
	return worst.file, others
}
