package follow

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

const (
	// A scan looks at every file, so it is made less often the more files there are: in every poll
	// for a hundred, and every two seconds for a thousand.
	scanIntervalPerFile = 2 * time.Millisecond
	maxScanInterval     = 20 * time.Second
	// recentFiles is how many of the files that were written last are held open, and looked at between scans.
	recentFiles = 32

	// restPeriod is how long a file must stay as it is before it counts as copied, compressed or left by its writer.
	restPeriod = 2 * time.Second
	// copyGrace is how long a text that has gone may take to be found in another file, before its unread end counts as lost.
	copyGrace = 10 * time.Second
	// A text that has gone is remembered for some time, because its file or a copy may come back.
	goneRetention = time.Hour
	maxGone       = 1000
)

// scanResult is what the last scan left for the polls until the next.
type scanResult struct {
	matches map[string]int
	// showsAPIServer says that some file matches which is not etcd's log.
	showsAPIServer bool
	errs           []error
	// next is when the next scan is due.
	next time.Time
}

// findChanges makes a scan if one is due, and otherwise looks only at the recent files.
func (f *Follower) findChanges(ctx context.Context) {
	isDue := !time.Now().Before(f.lastScan.next)
	if isDue || !f.checkRecentFiles() {
		f.scan(ctx, false)
	}
}

// checkRecentFiles notes their growth. It returns false if one has been rotated, which calls for a scan.
func (f *Follower) checkRecentFiles() bool {
	for _, known := range f.table.recent {
		if known.busy {
			continue // Its turn reads it to its end, whatever its name has become.
		}
		info, err := os.Stat(known.Path)
		if err != nil || known.isGone() {
			return false
		}
		stamp := stampOf(known.Path, info)
		if stamp.ID != known.Stamp.ID {
			return false
		}
		f.update(known, listedFile{path: known.Path, stamp: stamp})
		if known.isGone() {
			return false
		}
	}
	return true
}

// scan brings the table into line with what the globs match.
func (f *Follower) scan(ctx context.Context, startAtEnd bool) {
	listed := f.config.list()
	for id, known := range f.table.byID {
		seen, isListed := listed.files[id]
		if isListed {
			known.unlisted = false
			f.update(known, seen)
		} else {
			f.updateUnlisted(known)
		}
	}
	f.findReturned(listed)
	errs := f.identifyNewcomers(ctx, listed, startAtEnd)
	if ctx.Err() == nil {
		f.forgetGone(len(listed.errs) > 0)
	}
	f.chooseRecentFiles()

	interval := min(time.Duration(len(listed.files))*scanIntervalPerFile, maxScanInterval)
	f.lastScan = scanResult{
		matches:        listed.matches,
		showsAPIServer: listed.showsAPIServer(),
		errs:           append(listed.errs, errs...),
		next:           time.Now().Add(interval),
	}
	if interval <= f.config.PollInterval {
		f.lastScan.next = time.Time{}
	}
}

// update notes where and how large a known file is, and finds out whether it has been overwritten.
func (f *Follower) update(known *file, seen listedFile) {
	if known.busy {
		// The turn checks the text itself.
		if seen.stamp.Size > known.SeenSize {
			known.SeenSize = seen.stamp.Size
			f.store.Change(known.Number, func(c *checkpoint.Checkpoint) { c.SeenSize = seen.stamp.Size })
		}
		return
	}
	if seen.path == known.Path && seen.stamp == known.Stamp {
		return
	}
	known.Path = seen.path
	if seen.stamp != known.Stamp {
		err := f.checkFile(known)
		if errors.Is(err, errOverwritten) {
			f.logger.Debug("The file was truncated; its copy goes on from its mark", zap.String("path", known.Path))
			f.table.markGone(known, true)
			return
		}
		if err != nil {
			// The stamp stays as it was, so the next poll tries again.
			f.noteFailure(known, err)
			return
		}
		known.err = nil
		known.Stamp = seen.stamp
		known.SeenSize = seen.stamp.Size
		known.changedAt = time.Now()
		known.Finished = false
	}
	f.store.Put(known.Checkpoint)
}

// checkFile returns errOverwritten if a file has lost its text.
func (f *Follower) checkFile(known *file) error {
	handle, giveBack, err := known.borrow()
	if err != nil {
		return err
	}
	defer giveBack()
	return checkText(handle, &known.Checkpoint)
}

// updateUnlisted follows a file that no glob matches any more through its handle, until its writer has left it.
func (f *Follower) updateUnlisted(known *file) {
	if known.handle == nil {
		f.table.markGone(known, false)
		return
	}
	if !known.unlisted {
		known.unlisted = true
		known.changedAt = time.Now()
	}
	info, err := known.handle.Stat()
	if err == nil {
		f.update(known, listedFile{path: known.Path, stamp: stampOf(known.Path, info)})
	}
	if known.busy || known.isGone() {
		return
	}
	isAtRest := time.Since(known.changedAt) >= restPeriod
	isDone := !known.hasUnread() && known.writerHasMovedOn()
	cannotBeRead := err != nil || known.err != nil
	if isAtRest && (isDone || cannotBeRead) {
		f.table.markGone(known, false)
	}
}

// findReturned gives texts their files back, if those have the same inodes. After a start, that is all of them.
func (f *Follower) findReturned(listed listing) {
	for known := range f.table.all {
		if !known.isGone() || known.overwritten {
			continue
		}
		id := known.Stamp.ID
		seen, isListed := listed.files[id]
		if !isListed || f.table.byID[id] != nil {
			continue
		}
		known.goneAt = time.Time{}
		known.changedAt = time.Now()
		known.writtenPath = cmp.Or(known.writtenPath, known.Path)
		f.table.byID[id] = known
		// The inode may be another file's by now. That has another stamp, so its text is checked.
		f.update(known, seen)
	}
}

// forgetGone reports what has been lost of the texts that have gone, and forgets the oldest of them.
func (f *Follower) forgetGone(listingFailed bool) {
	var gone []*file
	for known := range f.table.all {
		if known.isGone() {
			gone = append(gone, known)
		}
	}
	slices.SortFunc(gone, func(a, b *file) int { return b.goneAt.Compare(a.goneAt) })
	for i, known := range gone {
		age := time.Since(known.goneAt)
		mayOnlyBeHidden := listingFailed && isUnreadableFolder(filepath.Dir(known.Path))
		if age < copyGrace || mayOnlyBeHidden {
			continue
		}
		unread := unreadBytes(known.Checkpoint)
		if unread > 0 {
			f.observer.Lost(known.Path, unread)
			// Without its sizes, the checkpoint shows this loss no second time.
			known.SeenSize = 0
			known.Stamp = checkpoint.Stamp{ID: known.Stamp.ID}
			f.store.Put(known.Checkpoint)
		}
		if age >= goneRetention || i >= maxGone {
			f.table.remove(known)
			f.store.Delete(known.Number)
		}
	}
}

func isUnreadableFolder(path string) bool {
	folder, err := os.Open(path)
	if err == nil {
		folder.Close()
	}
	return err != nil && !errors.Is(err, os.ErrNotExist)
}

// chooseRecentFiles holds open the plain files that were written last, and closes the others.
func (f *Follower) chooseRecentFiles() {
	var candidates []*file
	for _, known := range f.table.byID {
		if !known.unlisted && !known.Compressed {
			candidates = append(candidates, known)
		}
	}
	slices.SortFunc(candidates, func(a, b *file) int { return cmp.Compare(b.Stamp.Modified, a.Stamp.Modified) })
	count := min(len(candidates), recentFiles)
	f.table.recent = candidates[:count]

	for _, known := range candidates[count:] {
		if !known.busy {
			known.close()
		}
	}
	for _, known := range f.table.recent {
		// A file that waits for its turn stays closed. In a long outage, removed files would otherwise fill the disk.
		if holdsFilesOpen && known.handle == nil && !known.hasUnread() {
			known.handle, _ = openFile(known.Path, known.Stamp.ID) // A turn reports the error.
		}
	}
}
