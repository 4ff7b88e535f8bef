package follow

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
	"github.com/apiserverlog/apiserverlog/internal/read"
)

// banner is longer than a head, so files that start with it cannot be told apart by that.
var banner = header + strings.Repeat("the same in each file ", 2*checkpoint.DigestBytes/20) + "end"

// rotations moves the text of 0.log to another name, in each way that programs do.
var rotations = map[string]func(f *fixture, to string){
	"rename": func(f *fixture, to string) { f.rename("0.log", to) },
	"rename and compress": func(f *fixture, to string) {
		f.rename("0.log", to)
		f.compress(to)
	},
	"copy-truncate": func(f *fixture, to string) {
		f.copyLog(to)
		f.truncate("0.log")
	},
	"copy-truncate and compress": func(f *fixture, to string) {
		f.copyLog(to)
		f.truncate("0.log")
		f.compress(to)
	},
}

func TestNoRotationLosesOrRepeatsALine(t *testing.T) {
	// Each moment runs the rotation, and the writes around it, in one state of the Follower.
	moments := map[string]func(f *fixture, rotate func()){
		"between polls": func(_ *fixture, rotate func()) { rotate() },
		"while stopped": func(f *fixture, rotate func()) {
			f.stop()
			rotate()
			f.start()
		},
		"while blocked in a backlog": func(f *fixture, rotate func()) {
			unblock := f.block()
			f.write("0.log", 20_000)
			f.poll()
			rotate()
			f.runFor(stuckAfter / 2)
			unblock()
		},
	}
	for rotationName, rotation := range rotations {
		for momentName, moment := range moments {
			t.Run(rotationName+" "+momentName, func(t *testing.T) {
				withFixture(t, func(_ *testing.T, f *fixture) {
					f.writeLines("0.log", banner)
					f.write("0.log", 100)
					f.start()
					for round := range 2 {
						moment(f, func() {
							f.write("0.log", 50)
							rotation(f, fmt.Sprint("0.log.", round))
							// The new text starts like the old, and outgrows it.
							f.writeLines("0.log", banner)
							f.write("0.log", 300)
						})
						f.requireEachOnce()
					}
				})
			})
		}
	}
}

func TestACopyTruncateJustAfterAFileIsFoundSplicesNothing(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		// These take every turn, so that 0.log is found and then has to wait.
		unblock := f.block()
		for i := range turnsPerQueue {
			f.write(fmt.Sprint("busy", i, ".log"), 1)
		}
		f.start()
		f.writeLines("0.log", banner)
		f.write("0.log", 100)
		f.poll()
		rotations["copy-truncate"](f, "0.log.1")
		f.writeLines("0.log", banner)
		f.write("0.log", 200)
		unblock()
		f.requireEachOnce()
	})
}

func TestACopyTruncateInsideAReadSplicesNothing(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.config.ConcurrentBatches = 1
		f.write("0.log", 20_000)
		rotate := sync.OnceFunc(func() {
			rotations["copy-truncate"](f, "0.log.1")
			f.write("0.log", 30_000)
		})
		f.setIntercept(func(context.Context, read.Batch) bool {
			rotate()
			return true
		})
		f.start()
		f.requireEachOnce()
	})
}

func TestACopyThatLacksTheLastLinesIsNotReadAgain(t *testing.T) {
	for _, compressed := range []bool{false, true} {
		withFixture(t, func(_ *testing.T, f *fixture) {
			f.write("0.log", 5_000)
			f.start()
			f.copyLog("0.log.1")
			f.write("0.log", 10)
			f.poll()
			f.truncate("0.log")
			if compressed {
				f.compress("0.log.1")
			}
			f.write("0.log", 10)
			f.requireEachOnce()
		})
	}
}

func TestAFileThatIsCompressedSlowlyIsReadOnce(t *testing.T) {
	for _, keepsOriginal := range []bool{true, false} {
		withFixture(t, func(_ *testing.T, f *fixture) {
			f.write("0.log", 20_000)
			packed := f.packed("0.log")
			if !keepsOriginal {
				f.remove("0.log")
			}
			f.start()
			for _, part := range []string{packed[:1], packed[1:20], packed[20:9_000], packed[9_000:]} {
				f.appendText("0.log.gz", part)
				f.poll()
			}
			if keepsOriginal {
				f.remove("0.log")
			}
			f.requireEachOnce()
		})
	}
}

func TestAFileIsReadToItsEndAfterItHasLeftTheGlobs(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.write("0.log", 10)
		f.write("1.log", 10)
		f.start()
		f.poll()
		f.write("0.log", 10)
		f.remove("0.log")
		f.rename("1.log", "elsewhere")
		f.write("1.log", 10)
		f.poll()
		f.write("elsewhere", 10)
		f.requireEachOnce()
	})
}

func TestARemovedFileIsReadUntilItsWriterMovesOn(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.write("0.log", 10)
		f.start()
		f.rename("0.log", "0.log.1")
		f.appendText("0.log", "")
		f.poll()
		f.appendText("0.log.1.gz", f.packed("0.log.1"))
		f.rename("0.log.1", "removed")
		f.runFor(time.Minute)
		f.write("removed", 10)
		f.requireEachOnce()

		f.write("0.log", 10)
		f.settle()
		f.appendText("removed", header+"after the file has been let go\n")
		f.requireEachOnce()
	})
}

func TestAFileIsNoCopyForHavingComeWhileItsLikeWasAway(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.writeLines("a.log", banner)
		f.write("a.log", 10)
		f.start()
		f.rename("a.log", "away")
		f.writeLines("a.log", banner)
		f.write("a.log", 20)
		f.poll()
		f.rename("away", "b.log")
		f.requireEachOnce()
	})
}

func TestAFileInAnotherCompressionIsNamedAndLeftOut(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.appendText("0.log.1.zst", "\x28\xb5\x2f\xfd and bytes that can hold a Secret\n")
		f.start()
		f.settle()
		assert.Empty(t, f.arrived())
		assert.Equal(t, 1, f.logged.FilterMessageSnippet("another format").Len())
	})
}

func TestALossIsCountedWholeAfterARestart(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		// A problem elsewhere must not hide the loss.
		require.NoError(t, os.Symlink("absent/0.log", f.path("bad.log")))
		f.block()
		f.write("0.log", 1)
		f.start()
		f.write("0.log", 1_000)
		f.runFor(2 * saveInterval)
		f.crash()
		size := len(f.content("0.log"))
		f.remove("0.log")
		f.start()
		f.settle()
		assert.Equal(t, int64(size), f.lostBytes())
	})
}

func TestFilesThatBeginAlikeAreAllRead(t *testing.T) {
	cases := map[string]func(f *fixture, name string){
		"from the start": func(f *fixture, name string) {
			f.writeLines(name, banner)
			f.write(name, 10)
		},
		"and end alike": func(f *fixture, name string) {
			f.writeLines(name, banner)
			f.write(name, 10)
			f.writeLines(name, banner)
		},
		"when each is first seen with its banner alone": func(f *fixture, name string) {
			f.writeLines(name, banner)
			f.poll()
			f.write(name, 10)
		},
		"when the one before has been removed": func(f *fixture, name string) {
			f.writeLines(name, banner)
			f.poll()
			f.write(name, 10)
			f.writeLines(name, banner)
			f.settle()
			f.remove(name)
			f.write("other.log", 1)
		},
	}
	for name, write := range cases {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(_ *testing.T, f *fixture) {
				f.start()
				for i := range 5 {
					write(f, fmt.Sprint(i, ".log"))
				}
				f.requireEachOnce()
				f.stop()
				f.start()
				f.requireEachOnce()
			})
		})
	}
}

func TestAFileWithTwoNamesOrACopyIsReadOnce(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("0.log", 100)
		require.NoError(t, os.Symlink("0.log", f.path("link.log")))
		f.copyLog("copy.log")
		f.appendText("copy.log.gz", f.packed("0.log"))
		f.write("0.log", 100)
		f.start()
		f.requireEachOnce()
	})
}

func TestAFileThatIsReplacedByALongerVersionGoesOn(t *testing.T) {
	withFixture(t, func(_ *testing.T, f *fixture) {
		f.write("0.log", 100)
		f.start()
		f.poll()
		f.copyLog("download")
		f.write("download", 100)
		f.rename("download", "0.log")
		f.requireEachOnce()
	})
}

func TestWhatIsRemovedUnreadIsCounted(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		unblock := f.block()
		for i := range turnsPerQueue {
			f.write(fmt.Sprint("busy", i, ".log"), 1)
		}
		f.start()
		const text = header + "never read\n"
		f.appendText("0.log", text)
		f.poll()
		f.remove("0.log")
		f.poll()
		unblock()
		f.settle()
		assert.Equal(t, int64(len(text)), f.lostBytes())

		f.stop()
		f.start()
		f.settle()
		assert.Equal(t, int64(len(text)), f.lostBytes(), "the loss is counted once")
	})
}

func TestADamagedCompressedFileGivesWhatItHoldsAndAnError(t *testing.T) {
	withFixture(t, func(t *testing.T, f *fixture) {
		f.write("0.log", 20_000)
		packed := f.packed("0.log")
		f.remove("0.log")
		f.appendText("0.log.gz", packed[:len(packed)/2])
		f.start()
		f.settle()
		assert.InDelta(t, 10_000, len(f.arrived()), 1_000)
		require.Equal(t, 1, f.logged.Len())
		assert.Contains(t, f.logged.All()[0].Message, "damaged")
	})
}

// Each seed gives another order of writes, rotations, outages, stops and crashes.
func TestNoOrderOfFaultsLosesALine(t *testing.T) {
	names := []string{"rename", "rename and compress", "copy-truncate", "copy-truncate and compress"}
	for seed := range uint64(16) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withFixture(t, func(t *testing.T, f *fixture) {
				random := rand.New(rand.NewPCG(seed, 0))
				unblock := func() {}
				f.write("0.log", 1)
				f.start()
				for step := range 40 {
					switch random.IntN(8) {
					case 0, 1:
						rotations[names[random.IntN(len(names))]](f, fmt.Sprint("0.log.", step))
						f.write("0.log", 1+random.IntN(30))
					case 2:
						unblock()
						unblock = f.block()
					case 3:
						unblock()
					case 4:
						f.crash()
						f.start()
					default:
						f.write("0.log", 1+random.IntN(2_000))
					}
					if random.IntN(2) == 0 {
						f.poll()
					}
				}
				unblock()
				f.settle()
				t.Logf("%d duplicates of %d lines", f.duplicates(), len(f.written))
				assert.Zero(t, f.lostBytes())
			})
		})
	}
}
