// Package cause decides where most of a slow request's time went.
package cause

import (
	"slices"
	"time"
)

// Cause is a place where time goes.
type Cause uint8

// The causes. Count is their number.
const (
	Unknown Cause = iota
	Etcd
	Webhook
	Cache
	Response
	Queue
	Auth
	Count
)

var names = [Count]string{"unknown", "etcd", "webhook", "cache", "response", "queue", "auth"}

// String returns the value of apiserver.cause.
func (c Cause) String() string { return names[c] }

// Named returns the cause that a value of apiserver.cause stands for.
func Named(name string) (Cause, bool) {
	i := slices.Index(names[:], name)
	return Cause(max(i, 0)), i >= 0
}

// Shares is the time that an entry shows for each cause.
type Shares [Count]time.Duration

// Largest returns the cause with the most time, provided that the time which
// the entry does not explain is no more than that.
func (s Shares) Largest(total time.Duration) Cause {
	largest := Etcd
	unexplained := total
	for c := Etcd; c < Count; c++ {
		unexplained -= s[c]
		if s[c] > s[largest] {
			largest = c
		}
	}
	if s[largest] <= 0 || s[largest] < unexplained {
		return Unknown
	}
	return largest
}
