package follow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/apiserverlog/apiserverlog/internal/format/audit"
	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// newcomer is a listed file that has no text of its own: it is empty, cannot be read, or is a copy.
type newcomer struct {
	listedFile
	changedAt time.Time
	// original is the known text of which the file was a copy when it had the stamp comparedStamp.
	original      *file
	comparedStamp checkpoint.Stamp
	// unsupportedStamp is the file's stamp when it was found to be compressed in a format that is not read.
	unsupportedStamp checkpoint.Stamp
}

// isStillACopy spares comparing a copy again until its original has gone, or it has changed and come to rest.
func (n *newcomer) isStillACopy() bool {
	if n.original == nil || n.original.isGone() {
		return false
	}
	return n.stamp == n.comparedStamp || time.Since(n.changedAt) < restPeriod
}

// identifyNewcomers gives a text to the listed files that have none, and returns why it could not.
func (f *Follower) identifyNewcomers(ctx context.Context, listed listing, startAtEnd bool) (errs []error) {
	f.updateNewcomers(listed)
	siblings := folderNames{}
	for _, n := range slices.SortedFunc(maps.Values(f.table.newcomers), originalsFirst) {
		if ctx.Err() != nil {
			break
		}
		if n.stamp.Size == 0 || n.isStillACopy() || n.stamp == n.unsupportedStamp {
			continue
		}
		identified, err := f.identify(ctx, n, startAtEnd)
		if err != nil && !causedByRotation(err) {
			errs = append(errs, err)
		}
		if identified != nil {
			identified.mayStartMidEntry = siblings.hasRotatedSibling(n.path)
			delete(f.table.newcomers, n.stamp.ID)
		}
	}
	return errs
}

func (f *Follower) updateNewcomers(listed listing) {
	current := map[checkpoint.FileID]*newcomer{}
	for id, seen := range listed.files {
		if f.table.byID[id] != nil {
			continue
		}
		n := cmp.Or(f.table.newcomers[id], &newcomer{})
		// The time is that of the first change since the comparison, so that a file that never rests is compared too.
		isFirstChange := n.original == nil || n.stamp == n.comparedStamp
		if n.stamp != seen.stamp && isFirstChange {
			n.changedAt = time.Now()
		}
		n.listedFile = seen
		current[id] = n
	}
	f.table.newcomers = current
}

// originalsFirst puts a file before its copies, which are compressed, or no larger than it.
func originalsFirst(a, b *newcomer) int {
	aIsCompressed := strings.HasSuffix(a.path, ".gz")
	bIsCompressed := strings.HasSuffix(b.path, ".gz")
	switch {
	case aIsCompressed == bIsCompressed:
		return cmp.Or(cmp.Compare(b.stamp.Size, a.stamp.Size), cmp.Compare(a.path, b.path))
	case bIsCompressed:
		return -1
	}
	return 1
}

// identify adds a newcomer to the table, and returns its text. It returns nil if the newcomer stays one for now.
func (f *Follower) identify(ctx context.Context, n *newcomer, startAtEnd bool) (*file, error) {
	handle, err := openFile(n.path, n.stamp.ID)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	compressed := isCompressed(handle)
	head, err := readHead(handle, compressed)
	isBeingWritten := compressed && time.Since(n.changedAt) < restPeriod
	switch {
	case err != nil && isBeingWritten:
		return nil, nil
	case err != nil && len(head) == 0:
		return nil, fmt.Errorf("%s: %w", n.path, err)
	case bytes.HasPrefix(gzipMagic, head):
		// There is no text yet, or too little to tell whether the file is compressed.
		return nil, nil
	}

	if hasOtherCompression(head) {
		f.skipUnsupported(n)
		return nil, nil
	}

	alike := f.table.beginningLike(head)
	original, tooEarly := findOriginal(ctx, handle, compressed, alike)
	if tooEarly {
		return nil, nil
	}
	if original != nil {
		n.original = original
		n.comparedStamp = n.stamp
		return nil, nil
	}
	found := &file{writtenPath: n.path, changedAt: time.Now()}
	found.Checkpoint = checkpoint.Checkpoint{
		Path: n.path, Stamp: n.stamp, SeenSize: n.stamp.Size, Head: checkpoint.DigestOf(head), Compressed: compressed,
	}
	predecessor := findPredecessor(ctx, handle, found, alike, n.original)
	if ctx.Err() != nil {
		return nil, nil // The comparisons were cut short.
	}
	if startAtEnd {
		if err := skipToEnd(handle, &found.Checkpoint); err != nil {
			return nil, err
		}
	}
	f.adopt(found, predecessor)
	f.adviseOn(n.path, head)
	return found, nil
}

// skipUnsupported leaves out a file whose bytes are no text, and may hold Secrets that nothing would find in them.
func (f *Follower) skipUnsupported(n *newcomer) {
	if n.unsupportedStamp == (checkpoint.Stamp{}) {
		f.logger.Warn("The file is not read, because it is compressed in another format than gzip", zap.String("path", n.path))
	}
	n.unsupportedStamp = n.stamp
}

// adopt adds a file to the table and the Store, in the place of its predecessor if it has one.
func (f *Follower) adopt(found, predecessor *file) {
	if predecessor == nil {
		found.Checkpoint = f.store.Add(found.Checkpoint)
	} else {
		f.table.remove(predecessor)
		found.Number = predecessor.Number
		f.store.Put(found.Checkpoint)
	}
	f.table.add(found)
	f.logger.Debug("Following a file", zap.String("path", found.Path), zap.Int64("offset", found.Mark.Offset))
}

// adviseOn warns of what the user should change about a new file.
func (f *Follower) adviseOn(path string, head []byte) {
	if envelope.IsUTF16(head) {
		f.logger.Warn(
			"The file is UTF-16, so its text passes on unparsed. Convert it to UTF-8, or read it with the apiserverlog command.",
			zap.String("path", path))
	}
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	if audit.Starts(string(firstLine)) {
		f.checkAuditGlob(path)
	}
}

func skipToEnd(handle *os.File, c *checkpoint.Checkpoint) error {
	if c.Compressed {
		c.Finished = true
		return nil
	}
	tail, err := readTail(handle, c.Stamp.Size)
	if errors.Is(err, errOverwritten) {
		return nil // All that the file holds now was written after the start.
	}
	c.Mark = checkpoint.Mark{Offset: c.Stamp.Size, Tail: checkpoint.DigestOf(tail), Skipped: true}
	return err
}
