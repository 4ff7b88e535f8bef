package follow

import (
	"hash/crc32"
	"os"
	"slices"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

// longestSilence is how long after its last write a removed file may still be held open.
const longestSilence = time.Hour

// file is a known text, and the file that holds or held it. It is in one of three states:
//
//	listed     A glob matches the file. It becomes unlisted if none does and it is open, and gone if it is not open.
//	unlisted   Only the handle leads to the file. It is gone once it has been read and its writer has moved on.
//	gone       No file is known to hold the text. It is listed again if its inode comes back, and is replaced if a copy is found.
//
// A file that is overwritten is gone at once. A file does not go while it is busy.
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
	// writtenPath is where the file was first seen, which is where its writer will start the next.
	writtenPath string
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
func unreadBytes(c checkpoint.Checkpoint) int64 {
	switch {
	case !c.Compressed:
		return max(c.SeenSize-c.Mark.Offset, 0)
	case c.Finished:
		return 0
	}
	return c.SeenSize
}

// writerHasMovedOn reports whether nothing more will be written to an unlisted file. A rotation
// can leave the writer with the old file for long, so that must show in a new file or in a long silence.
func (f *file) writerHasMovedOn() bool {
	if f.Compressed || time.Since(time.Unix(0, f.Stamp.Modified)) >= longestSilence {
		return true
	}
	successor, err := os.Stat(f.writtenPath)
	return err == nil && successor.Size() > 0 && fileID(f.writtenPath, successor) != f.Stamp.ID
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
