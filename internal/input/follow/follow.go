// Package follow reads log files as they grow and rotate, and hands their entries to a callback.
//
// The Collector's fileconsumer finds the files, knows each by its first bytes, and stores its offset.
// This package adds what whole, dated entries need. The text of one file takes these steps:
//
//  1. fileconsumer reads the new text, and splitRuns cuts it into runs of whole entries. An unfinished
//     entry stays in the file, so an offset never falls inside one unless its writer has stalled.
//  2. Follower.readRuns loads the file's state, which holds its year, zone and section, and is stored
//     with its offset. A file that has no state yet is first searched for a full date.
//  3. A read.Reader makes batches of the runs, and the Handler takes them one by one.
//  4. The new state is saved, and fileconsumer moves the offset.
//
// A rotation by renaming or compressing needs no help, because the file keeps its first bytes.
// A copy-truncate in the middle of a read does: fileconsumer would read on in the new text at the
// old offset, and then skip that much of the copy. So the file is checked before and after step 3.
// If it has been overwritten, fileconsumer is restarted from the last offset, and finds the copy.
//
// Much of what this package needs from fileconsumer is not documented. The tests in
// fileconsumer_test.go pin each such behaviour, and say what breaks without it.
package follow

import (
	"context"
	"sync"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/apiserverlog/apiserverlog/internal/read"
)

// Handler takes a batch, which is valid until it returns. The file's offset then moves past the
// batch, unless ctx is done, in which case the batch is read again later. A Handler may block,
// which pauses reading. It is called in order for one file, and concurrently for several.
type Handler func(ctx context.Context, batch read.Batch)

// Follower follows the files that a Config names. It can be started once.
type Follower struct {
	config    Config
	telemetry component.TelemetrySettings
	handle    Handler

	checkpoints storage.Client
	started     time.Time

	restartRequests chan struct{}
	stopRequest     chan struct{}
	supervisor      sync.WaitGroup
	// err is what ended the supervisor. It may be read once that has returned.
	err error
}

// New returns a Follower that has not started.
func New(config Config, telemetry component.TelemetrySettings, handle Handler) *Follower {
	return &Follower{
		config:          config,
		telemetry:       telemetry,
		handle:          handle,
		restartRequests: make(chan struct{}, 1),
		stopRequest:     make(chan struct{}),
	}
}

// Start reads on from the checkpoints, in the background.
// If an error ends the reading before Stop is called, onFailure is called with it.
func (f *Follower) Start(checkpoints storage.Client, onFailure func(error)) error {
	f.checkpoints = checkpoints
	f.started = time.Now()
	manager, err := f.startManager()
	if err != nil {
		return err
	}
	f.supervisor.Go(func() {
		f.err = f.supervise(manager, onFailure)
	})
	return nil
}

// Stop cancels the Handlers that are running, waits for them, and saves the checkpoints. Call it only once.
func (f *Follower) Stop() error {
	close(f.stopRequest)
	f.supervisor.Wait()
	return f.err
}

// supervise restarts fileconsumer on each request, until the Follower is stopped.
func (f *Follower) supervise(manager *fileconsumer.Manager, onFailure func(error)) error {
	for {
		select {
		case <-f.stopRequest:
			return manager.Stop()
		case <-f.restartRequests:
			next, err := f.restartManager(manager)
			if err != nil {
				onFailure(err)
				return err
			}
			manager = next
		}
	}
}

// requestRestart soon cancels the context of every read in progress. A restart is the only way to
// make fileconsumer give up a file in the middle of a poll. A read cannot do it itself, because
// stopping waits for all reads.
func (f *Follower) requestRestart() {
	select {
	case f.restartRequests <- struct{}{}:
	default: // A request is waiting already.
	}
}

func (f *Follower) restartManager(old *fileconsumer.Manager) (*fileconsumer.Manager, error) {
	if err := old.Stop(); err != nil {
		return nil, err
	}
	return f.startManager()
}

func (f *Follower) startManager() (*fileconsumer.Manager, error) {
	telemetry := f.telemetry
	telemetry.Logger = quietOnRotation(telemetry.Logger)
	manager, err := f.config.newManager(telemetry, f.readRuns)
	if err != nil {
		return nil, err
	}
	if err := manager.Start(f.checkpoints); err != nil {
		return nil, err
	}
	return manager, nil
}
