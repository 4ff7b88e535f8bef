package cause

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLargest(t *testing.T) {
	f := func(name string, shares Shares, want Cause) {
		t.Helper()
		assert.Equal(t, want.String(), shares.Largest(1000).String(), name)
	}
	f("nothing is shown", Shares{}, Unknown)
	f("one cause has most of the time", Shares{Etcd: 900}, Etcd)
	f("it has as much as is unexplained", Shares{Cache: 500}, Cache)
	f("it has less", Shares{Cache: 499}, Unknown)
	f("other causes explain the rest", Shares{Etcd: 300, Webhook: 400, Response: 200}, Webhook)
	f("they do not explain enough", Shares{Etcd: 200, Webhook: 300}, Unknown)
	f("time of no known cause explains nothing", Shares{Unknown: 600, Queue: 400}, Unknown)
	f("a tie goes to the first", Shares{Etcd: 500, Auth: 500}, Etcd)
	f("shares that overlap", Shares{Etcd: 900, Response: 950}, Response)
	assert.Equal(t, Unknown, Shares{}.Largest(0), "a request of no length")
}

// The names are values of apiserver.cause, so they must never change.
func TestNames(t *testing.T) {
	want := map[Cause]string{Unknown: "unknown", Etcd: "etcd", Webhook: "webhook", Cache: "cache", Response: "response", Queue: "queue", Auth: "auth"}
	for c := range Count {
		assert.Equal(t, want[c], c.String())
		named, ok := Named(want[c])
		assert.True(t, ok)
		assert.Equal(t, c, named)
	}
	named, ok := Named("")
	assert.False(t, ok)
	assert.Equal(t, Unknown, named)
}
