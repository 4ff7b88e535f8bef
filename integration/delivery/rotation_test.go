package delivery

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
			pause(600 * time.Millisecond)
			rotate(n.log)
		}
		stop()
		n.settleWithoutDuplicates(t)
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

func TestRotationDuringAnOutage(t *testing.T) {
	eachRotation(t, func(t *testing.T, rotate func(*rig.Log)) {
		n := startNode(t)
		n.backend.Set(rig.Refuse)
		n.log.Write(30_000)
		rig.Eventually(t, "a batch to fail", func() bool { return n.backend.Failed() > 0 })
		for range 2 {
			rotate(n.log)
			n.log.Write(35_000)
		}
		n.backend.Set(rig.Accept)
		n.settleWithoutDuplicates(t)
	})
}

func TestFilesThatBeginAlike(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.log.Write(100)
	start, err := os.ReadFile(n.log.Path)
	require.NoError(t, err)
	const others = 3
	for i := range others {
		other := rig.NewLogNamed(t, n.ledger, filepath.Join(n.folder(), fmt.Sprintf("other-%d.log", i)))
		other.Append(string(start))
		other.Write(1_000)
	}
	n.log.Write(1_000)
	// Each file is read whole, so the entries that they share arrive from each.
	assert.Equal(t, others*200, n.settle(t).Records.Duplicates)
}
