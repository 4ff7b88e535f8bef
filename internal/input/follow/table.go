package follow

import (
	"hash/crc32"
	"os"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

// file is a known text, and the file that holds or held it.
type file struct {
	// Checkpoint is as the Store has it, except that a running turn moves only the Store's mark.
	checkpoint.Checkpoint
	// earlier holds the marks just before the present one, oldest first. A copy that
	// lacks the last lines of a truncated file goes on from one of these.
	earlier []checkpoint.Mark
	// mayStartMidEntry says that a rotation may have fallen inside the file's first entry.
	mayStartMidEntry bool

	// handle is open while the file is read, and after that if the file is among those written last.
	handle *os.File
	// busy says that a turn is running, and lastTurn is when the latest began.
	busy     bool
	lastTurn time.Time
	// size is the latest that has been seen, also during a turn.
	size int64
	// changedAt is when the file was last seen to change, and readStamp is its stamp when it was last read to its end.
	changedAt time.Time
	readStamp checkpoint.Stamp
	// err is why the last turn failed, and retryAt is when the next may start.
	err     error
	retryAt time.Time

	// unlisted says that no glob matches the file any more, and only its handle leads to it.
	unlisted bool
	// goneAt is when the text was found to have no file. It is zero while it has one.
	goneAt time.Time
	// overwritten says that the text has gone from a file that is still there.
	overwritten bool
	// lossReported says that the unread end of a text that has gone has been reported.
	lossReported bool
}

func (f *file) isGone() bool { return !f.goneAt.IsZero() }

// hasUnread reports whether the file held more than had been delivered when it was last seen.
func (f *file) hasUnread() bool {
	if f.Compressed {
		return !f.Finished
	}
	return f.Stamp.Size > f.Mark.Offset
}

// unreadBytes counts a compressed file whole, and as it is stored, until it is finished.
func (f *file) unreadBytes(delivered int64) int64 {
	size := max(f.size, f.Stamp.Size)
	switch {
	case !f.Compressed:
		return max(size-delivered, 0)
	case f.Finished:
		return 0
	}
	return size
}

// borrow returns a handle of the file, and a function that gives it back.
func (f *file) borrow() (handle *os.File, giveBack func(), err error) {
	if f.handle != nil {
		return f.handle, func() {}, nil
	}
	handle, err = openFile(f.Path, f.Stamp.ID)
	if err != nil {
		return nil, nil, err
	}
	return handle, func() { handle.Close() }, nil
}

func (f *file) close() {
	if f.handle != nil {
		f.handle.Close()
		f.handle = nil
	}
}

// table holds the known texts, and finds them by their file or by their head.
type table struct {
	all map[*file]bool
	// byID holds the texts that have a file.
	byID   map[checkpoint.FileID]*file
	byHead map[checkpoint.Digest][]*file
	// newcomers holds the listed files that have no text of their own yet: see identify.go.
	newcomers map[checkpoint.FileID]*newcomer
	// recent holds the files that were written last. They are looked at in every poll.
	recent []*file
}

func newTable() table {
	return table{
		all:       map[*file]bool{},
		byID:      map[checkpoint.FileID]*file{},
		byHead:    map[checkpoint.Digest][]*file{},
		newcomers: map[checkpoint.FileID]*newcomer{},
	}
}

func (t *table) add(f *file) {
	t.all[f] = true
	t.byHead[f.Head] = append(t.byHead[f.Head], f)
	if !f.isGone() {
		t.byID[f.Stamp.ID] = f
	}
}

// remove takes out a text that has gone.
func (t *table) remove(f *file) {
	delete(t.all, f)
	t.byHead[f.Head] = slices.DeleteFunc(t.byHead[f.Head], func(other *file) bool { return other == f })
	if len(t.byHead[f.Head]) == 0 {
		delete(t.byHead, f.Head)
	}
}

// markGone notes that a text has no file any more. No turn may be running for it.
func (t *table) markGone(f *file, overwritten bool) {
	f.close()
	f.goneAt = time.Now()
	f.overwritten = overwritten
	f.unlisted = false
	f.err = nil
	delete(t.byID, f.Stamp.ID)
}

// beginningLike returns the texts whose head is the start of another text. A head is short if its file was.
func (t *table) beginningLike(head []byte) (alike []*file) {
	var digest checkpoint.Digest
	for i := range head {
		digest.Length++
		digest.Sum = crc32.Update(digest.Sum, crc32.IEEETable, head[i:i+1])
		alike = append(alike, t.byHead[digest]...)
	}
	return alike
}
