package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/profile"
	"github.com/apiserverlog/apiserverlog/internal/words"
)

// because appends a reason to a statement, if there is one.
func because(statement, reason string) string {
	if reason == "" {
		return statement
	}
	return statement + " (" + strings.TrimRight(reason, ".") + ")"
}

// enumerate writes "a", "a and b", or "a, b and c".
func enumerate(names []string) string {
	if len(names) < 2 {
		return strings.Join(names, "")
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

func seconds(length time.Duration) string { return words.Seconds(length.Seconds()) }

// capitalize is for our own words, which are ASCII. It must not be given a name from the log.
func capitalize(text string) string {
	if text == "" {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// listNames names the first three of some counts.
func listNames(counts []profile.Count) string {
	names := slices.Clone(counts)
	for i := range names {
		names[i].Count = 1
	}
	return words.Counts(names, 3)
}
