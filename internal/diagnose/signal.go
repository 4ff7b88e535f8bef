package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/limit/clip"
	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const (
	maxEpisodes = 500
	maxSources  = 8
	maxLabels   = 16
	maxExample  = 600
)

// occurrence is one time that the log showed a signature. Its strings are valid only while it is added.
type occurrence struct {
	clock.Interval
	// length is how long the entry says that something took.
	length time.Duration
	// source is the kind of entry. Several kinds can report the same failure.
	source string
	text   string
	place  request.Place
	// label and amount are a name to count and a number to add up. Each kind gives them its own meaning.
	label  string
	amount int64
	// victim is the request that suffered, if the occurrence is one.
	victim *request.Request
}

func lengthOf(seconds float64) time.Duration {
	const longest = 24 * time.Hour
	return time.Duration(math.Max(math.Min(seconds, longest.Seconds()), 0) * float64(time.Second))
}

// episode is the occurrences of one subject that follow each other closely.
type episode struct {
	subject string
	clock.Interval
	bySource profile.Counter
	labels   profile.Counter
	victims  victims
	amount   int64
	longest  time.Duration
	total    time.Duration
	example  example
	// wasNoise says that the episode fell short when it was last held to a threshold.
	wasNoise bool
}

// example is the occurrence that is shown as evidence.
type example struct {
	at    int64
	text  string
	place request.Place
}

// precedes prefers an example that has a text, and then the earliest, whatever the order in which they came.
func (e example) precedes(other example) bool {
	if (e.text == "") != (other.text == "") {
		return e.text != ""
	}
	return cmp.Or(cmp.Compare(e.at, other.at), cmp.Compare(e.place.File, other.place.File), cmp.Compare(e.place.Line, other.place.Line)) < 0
}

// count takes the kind of entry that reports the most, so that a failure counts once though several lines report it.
func (e *episode) count() int64 {
	if counts := e.bySource.Counts(1); len(counts) > 0 {
		return counts[0].Count
	}
	return 0
}

// requests counts the occurrences that are requests.
func (e *episode) requests() int64 { return e.bySource.Count(requestSource) }

func (e *episode) perMinute() float64 {
	return float64(e.count()) / max(e.Length(), time.Second).Minutes()
}

// reason is the innermost reason that the example gives.
func (e *episode) reason() string { return event.Reason(e.example.text) }

// topLabel returns the most frequent label, or "".
func (e *episode) topLabel() string {
	if counts := e.labels.Counts(1); len(counts) > 0 {
		return counts[0].Name
	}
	return ""
}

func (e *episode) add(o *occurrence) {
	candidate := example{at: o.End, text: o.text, place: o.place}
	if e.bySource.Len() == 0 || candidate.precedes(e.example) {
		candidate.text = clip.Ends(o.text, maxExample)
		e.example = candidate
	}
	e.Include(o.Start)
	e.Include(o.End)
	e.bySource.Add(o.source, 1)
	e.labels.Add(clip.Prefix(o.label, clip.Long), 1)
	e.amount += o.amount
	e.longest = max(e.longest, o.length)
	e.total += o.length
	if o.victim != nil {
		e.victims.add(clientOf(o.victim).name(), 1, senderOf(o.victim))
	}
}

func (e *episode) merge(other *episode) {
	if e.bySource.Len() == 0 || other.example.precedes(e.example) {
		e.example = other.example
	}
	e.Include(other.Start)
	e.Include(other.End)
	e.bySource.Merge(&other.bySource)
	e.labels.Merge(&other.labels)
	e.victims.merge(&other.victims)
	e.amount += other.amount
	e.longest = max(e.longest, other.longest)
	e.total += other.total
}

func newEpisode(subject string) *episode {
	return &episode{subject: subject, bySource: profile.NewCounter(maxSources), labels: profile.NewCounter(maxLabels)}
}

// signal gathers the occurrences of one signature into episodes, for each subject apart.
// When it has too many episodes it forgets the smaller half, which is noise.
type signal struct {
	// gap is the longest silence inside an episode.
	gap time.Duration
	// bySubject holds each subject's episodes in order of time.
	bySubject map[string][]*episode
	size      int
}

func newSignal(gap time.Duration) *signal {
	return &signal{gap: gap, bySubject: map[string][]*episode{}}
}

// signals lists those that a Diagnoser keeps, so that it can make them all forget.
type signals []*signal

// add returns a new signal, and lists it.
func (all *signals) add(gap time.Duration) *signal {
	added := newSignal(gap)
	*all = append(*all, added)
	return added
}

// add takes an occurrence. The subject is a webhook, a client or whatever else the signature is about, or "".
func (s *signal) add(subject string, o occurrence) {
	subject = clip.Prefix(subject, 3*clip.Long)
	episodes := s.bySubject[subject]
	from := sort.Search(len(episodes), func(i int) bool { return episodes[i].End+int64(s.gap) >= o.Start })
	to := from
	for to < len(episodes) && episodes[to].Start-int64(s.gap) <= o.End {
		to++
	}
	if from == to {
		s.insert(subject, from, &o)
		return
	}
	e := episodes[from]
	e.add(&o)
	if to > from+1 {
		for _, bridged := range episodes[from+1 : to] {
			e.merge(bridged)
		}
		s.size -= to - from - 1
		s.bySubject[e.subject] = slices.Delete(episodes, from+1, to)
	}
}

func (s *signal) insert(subject string, index int, o *occurrence) {
	e := newEpisode(strings.Clone(subject))
	e.add(o)
	s.bySubject[e.subject] = slices.Insert(s.bySubject[subject], index, e)
	s.size++
	if s.size > maxEpisodes {
		s.forgetSmallerHalf(o.Interval)
	}
}

// forgetSmallerHalf ranks the episodes that can still grow apart from those that are over.
// Otherwise a log full of old episodes would leave a new one no time to grow.
func (s *signal) forgetSmallerHalf(now clock.Interval) {
	var open, closed []*episode
	for _, e := range s.episodes() {
		if e.Overlaps(now, s.gap) {
			open = append(open, e)
		} else {
			closed = append(closed, e)
		}
	}
	counts := make(map[*episode]float64, s.size)
	for _, e := range slices.Concat(open, closed) {
		counts[e] = float64(e.count())
	}
	size := func(e *episode) float64 { return counts[e] }
	kept := slices.Concat(keepLargest(open, maxEpisodes/4, size), keepLargest(closed, maxEpisodes/2, size))
	slices.SortStableFunc(kept, compareStarts)
	clear(s.bySubject)
	for _, e := range kept {
		s.bySubject[e.subject] = append(s.bySubject[e.subject], e)
	}
	s.size = len(kept)
}

func compareStarts(a, b *episode) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.subject, b.subject))
}

// episodes returns all the episodes in the order of their starts.
func (s *signal) episodes() []*episode {
	all := slices.Concat(slices.Collect(maps.Values(s.bySubject))...)
	slices.SortFunc(all, compareStarts)
	return all
}

// overlapping returns the episodes that come within slack of an interval.
func (s *signal) overlapping(during clock.Interval, slack time.Duration) []*episode {
	return slices.DeleteFunc(s.episodes(), func(e *episode) bool { return !e.Overlaps(during, slack) })
}

// sum returns those episodes as one, which is empty if there are none.
func (s *signal) sum(during clock.Interval, slack time.Duration) *episode {
	whole := newEpisode("")
	for _, e := range s.overlapping(during, slack) {
		whole.merge(e)
	}
	return whole
}
