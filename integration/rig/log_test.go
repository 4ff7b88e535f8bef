package rig

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

func TestStreamWaitsForItsBacklogToArrive(t *testing.T) {
	const maxBacklog = 100
	ledger := &Ledger{}
	log := NewLog(t, ledger, t.TempDir())
	log.Write(maxBacklog)
	log.stream(10_000, maxBacklog)
	assert.Never(t, func() bool { return ledger.Written() > maxBacklog }, 200*time.Millisecond, 10*time.Millisecond)

	converted, err := exec.Command(harness.Command, "convert", log.Path).Output()
	require.NoError(t, err)
	records := harness.ReadJSON(t, converted).Records()
	ledger.mu.Lock()
	for _, record := range records {
		ledger.addRecord(record)
	}
	ledger.mu.Unlock()
	Eventually(t, "the stream to go on", func() bool { return ledger.Written() == 2*maxBacklog })
}
