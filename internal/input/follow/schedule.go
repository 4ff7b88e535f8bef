package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

const (
	// turnsPerQueue bounds the files that are read at once, and with that the memory that reading takes.
	turnsPerQueue = 4
	// liveAge is how lately a file must have been written to count as live.
	liveAge = time.Minute
	// retryInterval is the wait after a file could not be read.
	retryInterval = 5 * time.Second
)

// schedule holds the files that wait for a turn. Live files have a queue of their own,
// so that what is happening now does not wait behind a backlog.
type schedule struct {
	live    queue
	backlog queue
	ended   chan turnResult
}

type queue struct {
	files   []*file
	running int
	// crowded tells the running turns that files are waiting.
	crowded atomic.Bool
}

func (s *schedule) running() int { return s.live.running + s.backlog.running }

// queueTurns lines up the files that have something to deliver.
func (f *Follower) queueTurns() {
	var live, backlog []*file
	for _, known := range f.table.byID {
		switch {
		case !f.needsTurn(known):
		case known.Compressed || time.Since(time.Unix(0, known.Stamp.Modified)) > liveAge:
			backlog = append(backlog, known)
		default:
			live = append(live, known)
		}
	}
	// The oldest files are the first to be deleted.
	slices.SortFunc(backlog, func(a, b *file) int { return cmp.Compare(a.Stamp.Modified, b.Stamp.Modified) })
	slices.SortFunc(live, func(a, b *file) int { return a.lastTurn.Compare(b.lastTurn) })
	f.schedule.live.files = live
	f.schedule.backlog.files = backlog
}

func (f *Follower) needsTurn(known *file) bool {
	if !known.hasUnread() || known.busy || known.isGone() || time.Now().Before(known.retryAt) {
		return false
	}
	// If the file has been read to its end, all that is left is an unfinished entry.
	return known.Stamp != known.readStamp || f.hasStalled(known)
}

func (f *Follower) hasStalled(known *file) bool {
	return time.Since(known.changedAt) >= f.config.FlushPeriod
}

func (f *Follower) startTurns(ctx context.Context) {
	for _, q := range [...]*queue{&f.schedule.live, &f.schedule.backlog} {
		for len(q.files) > 0 && q.running < turnsPerQueue && ctx.Err() == nil {
			next := q.files[0]
			q.files = q.files[1:]
			if f.needsTurn(next) {
				f.startTurn(ctx, next, q)
			}
		}
	}
	// A turn at the backlog is never cut short, because a compressed file would be unpacked again up to its mark.
	f.schedule.live.crowded.Store(len(f.schedule.live.files) > 0)
}

func (f *Follower) startTurn(ctx context.Context, known *file, from *queue) {
	if known.handle == nil {
		handle, err := openFile(known.Path, known.Stamp.ID)
		if err != nil {
			f.noteFailure(known, err)
			return
		}
		known.handle = handle
	}
	known.busy = true
	known.lastTurn = time.Now()
	from.running++

	t := &turn{
		handle:           known.handle,
		checkpoint:       known.Checkpoint,
		mayStartMidEntry: known.mayStartMidEntry,
		stalled:          f.hasStalled(known),
		started:          f.started,
		crowded:          &from.crowded,
		lane:             f.window.newLane(known.Checkpoint, known.earlier, f.config.ConcurrentBatches),
	}
	go func() {
		err := t.run(ctx)
		f.schedule.ended <- turnResult{file: known, queue: from, turn: t, err: err}
	}()
}

// turnResult takes a turn that has ended back to the poll loop.
type turnResult struct {
	file  *file
	queue *queue
	turn  *turn
	err   error
}

func (f *Follower) endTurn(result turnResult) {
	known := result.file
	known.busy = false
	known.err = nil
	known.Mark = result.turn.lane.checkpoint.Mark
	known.earlier = result.turn.lane.earlier
	result.queue.running--

	switch {
	case errors.Is(result.err, errOverwritten):
		f.table.markGone(known, true)
		f.lastScan.next = time.Time{}
	case errors.Is(result.err, errYielded):
		result.queue.files = append(result.queue.files, known)
	case errors.Is(result.err, context.Canceled):
	case errors.Is(result.err, errDamaged):
		f.noteDamage(known, result)
	case result.err != nil:
		f.noteFailure(known, fmt.Errorf("%s: %w", known.Path, result.err))
	default:
		known.readStamp = known.Stamp
		known.Finished = known.Compressed
	}
	f.store.Put(known.Checkpoint)

	staysOpen := holdsFilesOpen && (known.unlisted || slices.Contains(f.table.recent, known))
	if !staysOpen {
		known.close()
	}
}

// noteDamage gives a compressed file time to be written to its end, and then gives up the rest of it.
func (f *Follower) noteDamage(known *file, result turnResult) {
	known.readStamp = known.Stamp
	if result.turn.stalled {
		known.Finished = true
		f.logger.Error("A compressed file is damaged; the text before the damage has been read",
			zap.String("path", known.Path), zap.Error(result.err))
	}
}

func (f *Follower) noteFailure(known *file, err error) {
	if causedByRotation(err) {
		f.lastScan.next = time.Time{}
		return
	}
	known.err = err
	known.retryAt = time.Now().Add(retryInterval)
}
