package follow

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// stuckAfter is how long the Handler may have one batch before that is a problem.
const stuckAfter = 10 * time.Second

// Problem is a kind of thing that keeps entries from being delivered once, or at all.
// The values are those of a metric's attribute.
type Problem string

// The kinds of problem.
const (
	NoFiles         Problem = "no_files"
	Unreadable      Problem = "unreadable"
	Stuck           Problem = "stuck"
	CheckpointsFail Problem = "checkpoints_not_saved"
)

// Status is how the following goes.
type Status struct {
	// Problems holds the cause of each problem that there is now.
	Problems map[Problem]error
	// Matches counts the files that each glob matches. It must not be changed.
	Matches map[string]int
	// UnreadBytes is how much the files hold that has not been delivered.
	UnreadBytes int64
}

func (f *Follower) status() Status {
	status := Status{Problems: map[Problem]error{}, Matches: f.lastScan.matches}
	unreadable := slices.Clone(f.lastScan.errs)
	for _, known := range f.table.byID {
		status.UnreadBytes += unreadBytes(f.store.Get(known.Number))
		if known.err != nil {
			unreadable = append(unreadable, known.err)
		}
	}

	unmatched := f.unmatchedGlobs()
	if len(unreadable) > 0 {
		status.Problems[Unreadable] = summarize(unreadable)
	} else if len(unmatched) > 0 && !f.lastScan.showsAPIServer {
		status.Problems[NoFiles] = fmt.Errorf("no file matches %s", strings.Join(unmatched, " or "))
	}
	longestWait, saveErr := f.window.health()
	if longestWait >= stuckAfter {
		status.Problems[Stuck] = fmt.Errorf("a batch has been waiting for over %s, as when an exporter cannot send", stuckAfter)
	}
	if saveErr != nil {
		status.Problems[CheckpointsFail] = saveErr
	}
	return status
}

func (f *Follower) unmatchedGlobs() []string {
	return slices.DeleteFunc(slices.Clone(f.config.Include), func(glob string) bool { return f.lastScan.matches[glob] > 0 })
}

// summarize names the same one of several errors in each poll.
func summarize(errs []error) error {
	first := slices.MinFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	if len(errs) == 1 {
		return first
	}
	return fmt.Errorf("%w, and %d more", first, len(errs)-1)
}
