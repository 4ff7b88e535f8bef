package entry

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/internal/limit"
)

const idle = time.Second

var firstBatch = time.Date(2026, 4, 7, 0, 52, 14, 0, time.UTC)

func TestSharedEntriesResumeAfterAnotherWritersLine(t *testing.T) {
	f := func(bodies []string, want ...string) {
		t.Helper()
		r := newSharedRecorder(bodies...)
		r.Flush()
		assert.Equal(t, want, r.take())
	}
	f([]string{valueStart, info + "a", "\tv", " >"}, join(valueStart, "\tv", " >"), info+"a")
	f([]string{valueStart, info + "a", "b"}, incomplete(valueStart), join(info+"a", "b"))
	f([]string{oldBlockStart, info + "a", oldBlockStep}, join(oldBlockStart, oldBlockStep), info+"a")

	// The lines of one record have one writer, so there a new entry does end the last.
	f([]string{join(oldBlockStart, info+"a"), oldBlockStep}, oldBlockStart, info+"a", incomplete(oldBlockStep))
}

func TestHoldKeepsOnlyWhatIsUnfinished(t *testing.T) {
	f := func(body string, wantAtOnce, wantWhenIdle []string) {
		t.Helper()
		r := newSharedRecorder(body)
		r.Hold(firstBatch, idle)
		r.Hold(firstBatch.Add(idle-1), idle)
		assert.Equal(t, wantAtOnce, r.take())
		assert.Equal(t, wantWhenIdle != nil, r.Waiting())

		r.Hold(firstBatch.Add(idle), idle)
		assert.Equal(t, wantWhenIdle, r.take())
		assert.False(t, r.Waiting())
	}
	f(info+"a", []string{info + "a"}, nil)
	f("panic: boom", nil, []string{"panic: boom"})
	f(valueStart, nil, []string{incomplete(valueStart)})
	f(criPart+info+"a", nil, []string{incomplete(info + "a")})
	f(join(blockStart, info+"a"), []string{info + "a"}, []string{incomplete(blockStart)})
	f(join(brokenStart, info+"a"), nil, []string{incomplete(brokenStart), info + "a"})
}

func TestAnEntryThatKeepsGrowingIsNotHeldForEver(t *testing.T) {
	r := newSharedRecorder(blockStart)
	now := firstBatch
	for range maxIdlePeriods {
		r.Hold(now, idle)
		r.WriteBody(blockStep, 1)
		now = now.Add(idle)
	}
	assert.Empty(t, r.entries)
	r.Hold(now, idle)
	assert.Len(t, r.entries, 1)
}

func TestHeldAndRelease(t *testing.T) {
	r := newSharedRecorder(criPart+"fragment", brokenStart, info+"deferred")
	size, marks := r.Held()
	assert.Equal(t, len(brokenStart+info+"deferred"+"fragment"), size)
	assert.Equal(t, []int{1, 2, 0}, marks)

	r.Release(limit.HeldSize)
	assert.Equal(t, []limit.Name{limit.HeldSize, limit.HeldSize, limit.None}, r.limits())
	assert.Equal(t, []string{incomplete("fragment"), incomplete(brokenStart), info + "deferred"}, r.take())
	assert.False(t, r.Waiting())
	assert.False(t, r.MidEntry)
}

func TestACloneLeavesTheFramerAsItWas(t *testing.T) {
	r := newSharedRecorder(blockStart, blockStep)
	clone := r.Clone()
	clone.WriteBody(join(blockStep, blockEnd), 2)
	assert.Equal(t, []string{join(blockStart, blockStep, blockStep, blockEnd)}, r.take())

	r.WriteBody(blockEnd, 2)
	assert.Equal(t, []string{join(blockStart, blockStep, blockEnd)}, r.take())
}

func TestUnfinished(t *testing.T) {
	f := func(body string, want bool) {
		t.Helper()
		assert.Equal(t, want, newSharedRecorder(body).Unfinished(), body)
	}
	f(blockStart, true)
	f(criPart+"a", true)
	f(info+"a", false)
	f(join(blockStart, info+"a"), false)
}

func TestAbsorbs(t *testing.T) {
	f := func(body, blank string, want bool) {
		t.Helper()
		assert.Equal(t, want, newSharedRecorder(body).Absorbs(blank), body)
	}
	f("panic: boom", "", true)
	f(info+"Config: {", "", true)
	f(brokenStart, "", true)
	f(criPart+"a", "", true)
	f(valueStart, "\t", true)
	f(valueStart, "", false)
	f(blockStart, "", false)
	f(info+"a", "", false)
}
