package profile

import (
	"math"
	"slices"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	// sketchAccuracy is the most that a percentile is off by, as a share of its value.
	sketchAccuracy = 0.008
	// maxExact is how many lengths are kept as they are, before a sketch takes their place.
	maxExact = 128
	// sketchBytes is about the size of a sketch of lengths from 100 µs to 10 s.
	sketchBytes = 6 << 10
)

// The accuracy is a constant within the range that the constructor takes, so there is no error.
var sketchMapping, _ = mapping.NewLogarithmicMapping(sketchAccuracy)

// lengths sums up requests. It keeps the first lengths as they are, because most groups are small.
type lengths struct {
	count   int64
	seconds float64
	exact   []time.Duration
	sketch  *ddsketch.DDSketch
}

func (l *lengths) add(r *request.Request) {
	l.count++
	if !r.LongRunning && !r.LacksLength {
		l.seconds += r.Length().Seconds()
		l.addLength(r.Length())
	}
}

func (l *lengths) addLength(length time.Duration) {
	if l.sketch == nil && len(l.exact) < maxExact {
		if len(l.exact) == cap(l.exact) {
			// Three large steps, because every fast request comes this way.
			room := min(max(8*len(l.exact), 4), maxExact)
			l.exact = slices.Grow(l.exact, room-len(l.exact))
		}
		l.exact = append(l.exact, length)
		return
	}
	l.startSketch()
	_ = l.sketch.Add(length.Seconds()) // It refuses only values far beyond any Duration.
}

func (l *lengths) startSketch() {
	if l.sketch != nil {
		return
	}
	l.sketch = ddsketch.NewDDSketchFromStoreProvider(sketchMapping, store.BufferedPaginatedStoreConstructor)
	for _, length := range l.exact {
		l.addLength(length)
	}
	l.exact = nil
}

func (l *lengths) merge(other *lengths) {
	l.count += other.count
	l.seconds += other.seconds
	for _, length := range other.exact {
		l.addLength(length)
	}
	if other.sketch != nil {
		l.startSketch()
		_ = l.sketch.MergeWith(other.sketch) // It refuses only a sketch with another mapping.
	}
}

// bytes is about the memory that the lengths take.
func (l *lengths) bytes() int {
	if l.sketch != nil {
		return sketchBytes
	}
	return 8 * cap(l.exact)
}

func (l *lengths) figures() Figures {
	slices.Sort(l.exact)
	return Figures{Count: l.count, Seconds: roundSeconds(l.seconds), P50Seconds: l.percentile(50), P99Seconds: l.percentile(99)}
}

// percentile needs exact to be sorted. It is 0 if there is no length.
func (l *lengths) percentile(percent int64) float64 {
	if l.sketch == nil {
		if len(l.exact) == 0 {
			return 0
		}
		return l.exact[nearestRank(percent, int64(len(l.exact)))-1].Seconds()
	}
	// The sketch counts ranks from 0 and rounds them down, so it is asked for the middle of the rank.
	count := l.sketch.GetCount()
	rank := float64(nearestRank(percent, int64(count))) - 0.5
	seconds, _ := l.sketch.GetValueAtQuantile(min(rank/(count-1), 1)) // The sketch is never empty.
	return roundSeconds(seconds)
}

// nearestRank returns the place, from 1, of the least value that a percentage of all values do not exceed.
func nearestRank(percent, count int64) int64 { return (percent*count + 99) / 100 }

// roundSeconds drops the noise that floats leave below a nanosecond.
func roundSeconds(seconds float64) float64 { return math.Round(seconds*1e9) / 1e9 }
