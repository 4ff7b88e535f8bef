package report

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

const maxBuckets = 180

// Each width divides the next, so that buckets merge exactly. After the last, widths double.
var bucketWidths = []time.Duration{
	100 * time.Millisecond, 500 * time.Millisecond, time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// Histogram is the entries, failures and slow requests over time.
type Histogram struct {
	BucketSeconds float64  `json:"bucket_seconds"`
	Timeline      []Bucket `json:"timeline"`
}

// Bucket is a slice of the time covered.
type Bucket struct {
	Start    time.Time        `json:"start"`
	Entries  int64            `json:"entries"`
	Warnings int64            `json:"warnings"`
	Errors   int64            `json:"errors"`
	Failed   int64            `json:"failed"`
	Slow     map[string]int64 `json:"slow"`
}

type bucket struct {
	entryCounts
	failed int64
	slow   byCause
}

func (b *bucket) merge(other *bucket) {
	b.entries += other.entries
	b.warnings += other.warnings
	b.errors += other.errors
	b.failed += other.failed
	for c, count := range other.slow {
		b.slow[c] += count
	}
}

// timeline is a histogram whose buckets widen as the time covered grows.
type timeline struct {
	covered clock.Interval
	width   int64
	// buckets are keyed by their start.
	buckets map[int64]*bucket
	// last is the bucket that was last used, which is nearly always the next one too.
	last      *bucket
	lastStart int64
}

func (t *timeline) addEntry(e *entry) {
	if e.at > 0 {
		t.bucketAt(e.at).add(e)
	}
}

func (t *timeline) addRequest(r *request.Request) {
	if r.IsFailure() {
		t.bucketAt(r.End).failed++
	}
	if r.IsSlow() {
		t.bucketAt(r.End).slow[r.Cause()]++
	}
}

// bucketAt returns a time's bucket, which is valid until the next call.
func (t *timeline) bucketAt(at int64) *bucket {
	if at >= t.lastStart && at-t.lastStart < t.width {
		return t.last
	}
	t.covered.Include(at)
	for t.width == 0 || t.covered.End/t.width-t.covered.Start/t.width >= maxBuckets {
		t.widen()
	}
	t.lastStart = at - at%t.width
	t.last = t.bucketFrom(t.lastStart)
	return t.last
}

func (t *timeline) bucketFrom(start int64) *bucket {
	if t.buckets[start] == nil {
		t.buckets[start] = &bucket{}
	}
	return t.buckets[start]
}

func (t *timeline) widen() {
	narrow := t.buckets
	t.width = widthAfter(t.width)
	t.buckets = map[int64]*bucket{}
	for start, b := range narrow {
		t.bucketFrom(start - start%t.width).merge(b)
	}
}

func widthAfter(width int64) int64 {
	for _, wider := range bucketWidths {
		if int64(wider) > width {
			return int64(wider)
		}
	}
	return 2 * width
}

func (t *timeline) fill(r *Report) {
	r.Histogram = Histogram{BucketSeconds: time.Duration(t.width).Seconds(), Timeline: []Bucket{}}
	if t.width == 0 {
		return
	}
	for n := t.covered.Start / t.width; n <= t.covered.End/t.width; n++ {
		b := t.bucketFrom(n * t.width)
		r.Timeline = append(r.Timeline, Bucket{
			Start:    time.Unix(0, n*t.width).In(r.zone),
			Entries:  b.entries,
			Warnings: b.warnings,
			Errors:   b.errors,
			Failed:   b.failed,
			Slow:     b.slow.named(),
		})
	}
}
