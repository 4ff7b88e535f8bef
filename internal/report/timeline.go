package report

import (
	"time"

	"github.com/apiserverlog/apiserverlog/internal/request/cause"
)

const maxBuckets = 180

// Each width divides the next, so that buckets merge exactly. After the last, widths double.
var bucketWidths = []time.Duration{
	100 * time.Millisecond, 500 * time.Millisecond, time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second,
	time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

type bucket struct {
	entries, warnings, errors, failed int64
	slow                              byCause
}

// byCause is a count for each cause.
type byCause [cause.Count]int64

func (b *byCause) named() map[string]int64 {
	named := map[string]int64{}
	for c, count := range b {
		if count > 0 {
			named[cause.Cause(c).String()] = count
		}
	}
	return named
}

// timeline is a histogram whose buckets widen as the time covered grows.
type timeline struct {
	covered interval
	width   int64
	buckets map[int64]*bucket // by start
	// The bucket last used, which is nearly always the next one too.
	last      *bucket
	lastStart int64
	undated   bucket
}

// at returns a time's bucket, which is valid until the next call.
func (t *timeline) at(at int64) *bucket {
	if at >= t.lastStart && at-t.lastStart < t.width {
		return t.last
	}
	if at <= 0 {
		return &t.undated
	}
	t.covered.include(at)
	for t.width == 0 || t.covered.end/t.width-t.covered.start/t.width >= maxBuckets {
		t.widen()
	}
	t.lastStart = at - at%t.width
	t.last = t.starting(t.lastStart)
	return t.last
}

func (t *timeline) starting(start int64) *bucket {
	if t.buckets[start] == nil {
		t.buckets[start] = &bucket{}
	}
	return t.buckets[start]
}

func (t *timeline) widen() {
	narrow, wider := t.buckets, 2*t.width
	for _, width := range bucketWidths {
		if int64(width) > t.width {
			wider = int64(width)
			break
		}
	}
	t.width, t.buckets = wider, map[int64]*bucket{}
	for start, from := range narrow {
		to := t.starting(start - start%t.width)
		to.entries += from.entries
		to.warnings += from.warnings
		to.errors += from.errors
		to.failed += from.failed
		for c, count := range from.slow {
			to.slow[c] += count
		}
	}
}

func (t *timeline) report(r *Report, zone *time.Location) {
	r.BucketSeconds, r.Timeline = time.Duration(t.width).Seconds(), []Bucket{}
	if t.width == 0 {
		return
	}
	for n := t.covered.start / t.width; n <= t.covered.end/t.width; n++ {
		b := t.starting(n * t.width)
		r.Timeline = append(r.Timeline, Bucket{
			Start:   time.Unix(0, n*t.width).In(zone),
			Entries: b.entries, Warnings: b.warnings, Errors: b.errors, Failed: b.failed, Slow: b.slow.named(),
		})
	}
}
