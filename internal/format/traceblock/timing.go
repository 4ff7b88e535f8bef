package traceblock

import (
	"strings"
	"time"
)

const (
	// slack is how far two times can differ because clocks and lengths are printed in whole milliseconds.
	slack = 2 * time.Millisecond
	day   = 24 * time.Hour
)

// timeline turns the times of day on a block's lines into offsets from the block's start.
type timeline struct {
	// startOfBlock is the time of day at which the block started.
	startOfBlock time.Duration
	total        time.Duration
	// zeroSeconds means that every item shows 00 for its seconds, as in Kubernetes 1.19 to 1.21.10.
	zeroSeconds bool
	// verbose means that the block has a step of no length. Only -v=4 and above print
	// those, and then every item is printed, however short it is.
	verbose bool
}

// placeItems sets the start and end of every item of a block of Kubernetes 1.19 or later.
func (b *Block) placeItems() {
	t := newTimeline(b)
	t.readClocks(&b.Root)
	t.inferEnds(&b.Root)
	t.allowForHiddenResponse(&b.Root)
}

func newTimeline(b *Block) timeline {
	start := b.Started.Time
	t := timeline{
		startOfBlock: start.Sub(start.Truncate(day)),
		total:        b.Root.End,
		zeroSeconds:  true,
	}
	b.Root.walk(func(item *Node) {
		if item.times.timeOfDay%time.Minute >= time.Second {
			t.zeroSeconds = false
		}
		if item.IsStep && item.times.length <= 0 {
			t.verbose = true
		}
	})
	return t
}

// readClocks sets what the lines show: both ends of a step, and the start of a nested trace.
// As a nested trace's End it sets the last moment at which the trace is seen running.
func (t timeline) readClocks(parent *Node) {
	// previous is the moment that the line before shows, from which a step's length is expected to count.
	previous := parent.Start
	for _, item := range parent.Children {
		if item.IsStep {
			item.End = t.offset(item.times.timeOfDay, previous+item.times.length)
			item.Start = item.End - max(item.times.length, 0)
			// A reflector leaves out steps that took seconds. If the seconds were
			// not printed, this step may then have ended whole seconds later.
			couldBeLater := item.End+time.Second <= t.total
			item.EndEstimated = t.zeroSeconds && couldBeLater && strings.HasPrefix(parent.Name, "Reflector")
			previous = item.End
			continue
		}
		// A nested trace's printed length runs to the end of the block.
		item.Start = t.offset(item.times.timeOfDay, t.total-item.times.length)
		item.End = item.Start
		previous = item.Start
		t.readClocks(item)
		for _, child := range item.Children {
			item.End = max(item.End, child.End)
		}
	}
}

// offset turns a time of day into an offset from the block's start. expected is where the
// printed lengths put that moment. It is early by as long as the unprinted items took,
// but it is near enough to choose the day, and the seconds where those were not printed.
func (t timeline) offset(timeOfDay, expected time.Duration) time.Duration {
	expected = clamp(expected, 0, t.total)
	offset := timeOfDay - t.startOfBlock
	// Midnight may have passed, even more than once.
	offset += (expected - offset).Round(day)

	outsideBlock := offset < -time.Minute || offset > t.total+time.Minute
	if outsideBlock {
		// Summer time began or ended, which moves a clock by a multiple of half an hour.
		offset += (expected - offset).Round(30 * time.Minute)
	}
	if t.zeroSeconds {
		offset += missingSeconds(offset, expected)
	}
	return offset
}

// missingSeconds returns the seconds that a time of day lost by being printed with 00.
// They are the fewest that bring its offset up to the expected one.
func missingSeconds(offset, expected time.Duration) time.Duration {
	const tolerance = 5 * slack
	shortfall := expected - tolerance - offset
	if shortfall <= 0 {
		return 0
	}
	roundedUp := (shortfall + time.Second - time.Nanosecond).Truncate(time.Second)
	return min(roundedUp, 59*time.Second)
}
