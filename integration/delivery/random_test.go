package delivery

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"
)

var seed = flag.Uint64("seed", rand.Uint64(), "the seed of the random pauses")

// randomPauses returns a function that sleeps for up to a limit. A test that fails shows its seed.
func randomPauses(t *testing.T) func(limit time.Duration) {
	t.Logf("pausing as with -seed %d", *seed)
	random := rand.New(rand.NewPCG(*seed, 0))
	return func(limit time.Duration) {
		time.Sleep(time.Duration(random.Int64N(int64(limit))))
	}
}
