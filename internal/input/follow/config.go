package follow

import (
	"fmt"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Config says which files to follow, and how.
type Config struct {
	// Include and Exclude are globs.
	Include []string
	Exclude []string
	// StartAtEnd skips the text that the files hold at the start, if there is no checkpoint at all.
	StartAtEnd   bool
	PollInterval time.Duration
	// FlushPeriod is how long an unfinished entry waits in a file that does not grow.
	FlushPeriod time.Duration
	// ConcurrentBatches is how many batches of one file the Handler may have at once. It must be at least 1.
	ConcurrentBatches int
}

// CheckGlobs returns an error that starts with "include" or "exclude" if a glob is malformed.
func (c Config) CheckGlobs() error {
	if err := checkGlobs(c.Include); err != nil {
		return fmt.Errorf("include: %w", err)
	}
	if err := checkGlobs(c.Exclude); err != nil {
		return fmt.Errorf("exclude: %w", err)
	}
	return nil
}

func checkGlobs(globs []string) error {
	for _, glob := range globs {
		if !doublestar.ValidatePathPattern(glob) {
			return fmt.Errorf("%q is not a valid glob", glob)
		}
	}
	return nil
}

func matchesAny(globs []string, path string) bool {
	for _, glob := range globs {
		matches, _ := doublestar.PathMatch(glob, path) // CheckGlobs has found any error.
		if matches {
			return true
		}
	}
	return false
}
