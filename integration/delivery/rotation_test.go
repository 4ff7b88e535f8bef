package delivery

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/apiserverlog/apiserverlog/integration/rig"
)

// eachRotation runs a test once for each way to rotate a log.
func eachRotation(t *testing.T, test func(t *testing.T, rotate func(*rig.Log))) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"rename":        func(t *testing.T) { test(t, (*rig.Log).Rename) },
		"copy-truncate": func(t *testing.T) { test(t, (*rig.Log).CopyTruncate) },
	})
}

func TestRotationUnderLoad(t *testing.T) {
	eachRotation(t, func(t *testing.T, rotate func(*rig.Log)) {
		n := startNode(t)
		pause := randomPauses(t)
		stop := n.log.Stream(fullLoad)
		for range 10 {
			// docs/delivery.md says what copy-truncate can cost in a file whose reading has hardly begun.
			readInto := n.ledger.Written() + fullLoad/2
			n.ledger.Await(t, "the new file to be read", func(now rig.Tally) bool { return now.Records.Arrived > readInto })
			pause(200 * time.Millisecond)
			rotate(n.log)
		}
		stop()
		n.settle(t)
		assert.NotContains(t, n.collector.Log(), "\terror\t")
	})
}

// Whatever a new file starts with, a rotation between two entries cuts neither.
func TestRotationBeforeEachForm(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for range 20 {
		n.log.CopyTruncate()
		n.log.Write(41) // one more than two rounds of the forms
	}
	n.settle(t)
}

func TestRotationWhileDown(t *testing.T) {
	eachRotation(t, func(t *testing.T, rotate func(*rig.Log)) {
		n := startNode(t)
		// After the second and third rounds, the half-read file is a compressed one.
		for rotations := 1; rotations <= 3; rotations++ {
			n.collector.Stop(t)
			for range rotations {
				n.log.Write(1_000)
				rotate(n.log)
			}
			n.log.Write(1_000)
			n.collector.Start(t)
			n.ledger.AwaitAll(t)
		}
		n.settle(t)
	})
}

// The reader waits in the middle of a file while that file is rotated and the new one outgrows it.
func TestRotationWhileTheQueueIsFull(t *testing.T) {
	eachRotation(t, func(t *testing.T, rotate func(*rig.Log)) {
		n := startNode(t, smallQueue)
		n.backend.Set(rig.Refuse)
		n.log.Write(30_000)
		n.awaitFullQueue(t)
		for range 2 {
			rotate(n.log)
			n.log.Write(35_000)
		}
		n.backend.Set(rig.Accept)
		n.settle(t)
	})
}
