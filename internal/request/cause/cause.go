// Package cause decides where most of a slow request's time went.
package cause

import "time"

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

// String returns the value of apiserver.cause.
func (c Cause) String() string {
	return [...]string{"unknown", "etcd", "webhook", "cache", "response", "queue", "auth"}[c]
}

// Shares is the time that an entry shows for each cause.
type Shares [Count]time.Duration

// Largest returns the cause with the most time, provided that the time which
// the entry does not explain is no more than that.
func (s Shares) Largest(total time.Duration) Cause {
	largest, unexplained := Etcd, total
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
