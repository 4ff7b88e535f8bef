package diagnose

import (
	"maps"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// maxMinutes is a month.
const maxMinutes = 45_000

// minutes keeps a few sums for every minute of the log, also where its seconds have been dropped.
type minutes map[int64]*minute

type minute struct {
	// Interval covers the starts of the requests.
	clock.Interval
	requests int32
	trouble  int32
}

// at returns nil past the bound.
func (m minutes) at(at int64) *minute {
	index := at / int64(time.Minute)
	one := m[index]
	if one == nil && len(m) < maxMinutes {
		one = new(minute)
		m[index] = one
	}
	return one
}

func (m minutes) addRequest(at int64) {
	if one := m.at(at); one != nil {
		one.requests++
		one.Include(at)
	}
}

func (m minutes) addTrouble(at int64) {
	if one := m.at(at); one != nil {
		one.trouble++
	}
}

// medianTrouble returns the trouble of the middle minute in a log of some length. A minute that is not kept had none.
func (m minutes) medianTrouble(length time.Duration) int32 {
	counts := make([]int32, 0, len(m))
	for _, one := range m {
		counts = append(counts, one.trouble)
	}
	slices.Sort(counts)
	slices.Reverse(counts)
	middle := min(int(length.Minutes()), maxMinutes) / 2
	if middle >= len(counts) {
		return 0
	}
	return counts[middle]
}

// longestSilence returns the longest time without a request in a log that otherwise has them steadily. It is empty if there is none.
func (m minutes) longestSilence() (longest clock.Interval) {
	const (
		leastSilence = time.Minute
		// A running apiserver makes more requests than this by itself.
		steady = 20
	)
	requestsIn := func(index int64) int32 {
		if m[index] == nil {
			return 0
		}
		return m[index].requests
	}
	indexes := slices.Sorted(maps.Keys(m))
	indexes = slices.DeleteFunc(indexes, func(index int64) bool { return m[index].requests == 0 })
	for i := 1; i < len(indexes); i++ {
		before := indexes[i-1]
		silence := clock.Interval{Start: m[before].End, End: m[indexes[i]].Start}
		wasSteady := requestsIn(before)+requestsIn(before-1) >= steady
		if wasSteady && silence.Length() > max(leastSilence, longest.Length()) {
			longest = silence
		}
	}
	return longest
}
