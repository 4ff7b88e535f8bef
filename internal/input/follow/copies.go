package follow

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
)

// maxComparisons is with how many texts that begin alike a new file is compared, beside those that are open.
const maxComparisons = 16

// findOriginal returns the text of which a file is a copy, among those that still have their own file.
// It is too early to tell while a text that begins alike is about to go, because the file may go on from its mark.
func findOriginal(ctx context.Context, handle *os.File, compressed bool, alike []*file) (original *file, tooEarly bool) {
	for i, known := range alike {
		// Missing an original costs only duplicates, and comparing very many files that begin alike would take long.
		isWorthComparing := known.handle != nil || i >= len(alike)-maxComparisons
		if known.isGone() || !isWorthComparing {
			continue
		}
		if known.unlisted && !known.hasUnread() && known.writerHasMovedOn() {
			return nil, true
		}
		isCopy, err := isCopyOf(ctx, handle, compressed, known)
		if isCopy {
			return known, false
		}
		// The text has just been rotated. Its mark is final once a scan or its turn has noticed.
		if errors.Is(err, errOverwritten) || causedByRotation(err) {
			return nil, true
		}
	}
	return nil, false
}

// isCopyOf reports whether all of a file's text is the start of a known one.
func isCopyOf(ctx context.Context, handle *os.File, compressed bool, known *file) (bool, error) {
	knownHandle, giveBack, err := known.borrow()
	if err != nil {
		return false, err
	}
	defer giveBack()
	knownText, knownErr := textOf(knownHandle, known.Compressed)
	text, err := textOf(handle, compressed)
	if knownErr == nil && err == nil && startsWith(ctx, knownText, text) {
		return true, nil
	}
	return false, checkText(knownHandle, &known.Checkpoint)
}

// resumption is a mark of a text that has gone, from which a new file might go on.
type resumption struct {
	text *file
	mark checkpoint.Mark
}

// findPredecessor returns the text that has gone and that a new file holds, and gives the file its mark.
// original is the text of which the file has been seen to be a copy, or nil.
func findPredecessor(ctx context.Context, handle *os.File, found *file, alike []*file, original *file) *file {
	var resumptions []resumption
	for _, known := range alike {
		// What is written to a truncated file is new, even if it is what was there before.
		isSameFile := known.overwritten && known.Stamp.ID == found.Stamp.ID
		if !known.isGone() || isSameFile {
			continue
		}
		// A compressed file that was skipped, or that version 1 has read, has no mark. It is known by its size.
		hasNoMark := known.Finished && known.Mark.Offset == 0
		if hasNoMark && found.Compressed && known.Stamp.Size == found.Stamp.Size {
			found.Finished = true
			return known
		}
		if !hasNoMark {
			resumptions = append(resumptions, resumptionsOf(known, known == original || known.overwritten)...)
		}
	}
	best := furthestMatch(ctx, handle, found.Compressed, resumptions)
	found.Mark = best.mark
	return best.text
}

// resumptionsOf offers the earlier marks only to what is likely a copy, which can be shorter than what has been read.
// Any other file that matches one merely begins alike.
func resumptionsOf(known *file, mayBeShorter bool) []resumption {
	resumptions := []resumption{{text: known, mark: known.Mark}}
	if mayBeShorter {
		for _, mark := range known.earlier {
			resumptions = append(resumptions, resumption{text: known, mark: mark})
		}
	}
	return resumptions
}

// furthestMatch reads a file once, and returns the furthest resumption whose text the file has not contradicted.
func furthestMatch(ctx context.Context, handle *os.File, compressed bool, resumptions []resumption) resumption {
	text, err := textOf(handle, compressed)
	if err != nil {
		return resumption{}
	}
	slices.SortFunc(resumptions, func(a, b resumption) int { return cmp.Compare(a.mark.Offset, b.mark.Offset) })

	var matches []resumption
	var at position
	for _, candidate := range resumptions {
		if at.skipTo(ctx, text, candidate.mark.Offset) != nil {
			break
		}
		if at.isAt(candidate.mark) {
			matches = append(matches, candidate)
		} else {
			matches = slices.DeleteFunc(matches, func(match resumption) bool { return match.text == candidate.text })
		}
	}
	if len(matches) == 0 {
		return resumption{}
	}
	return matches[len(matches)-1]
}
