package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func formatCount(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// plural counts a regular noun.
func plural(n int64, noun string) string {
	if n != 1 {
		if stem, ok := strings.CutSuffix(noun, "y"); ok {
			noun = stem + "ie"
		} else if strings.HasSuffix(noun, "sh") {
			noun += "e"
		}
		noun += "s"
	}
	return formatCount(n) + " " + noun
}

func formatSeconds(seconds float64) string {
	switch whole := int64(seconds + 0.5); {
	case seconds < 0.9995:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 10:
		return fmt.Sprintf("%.2f s", seconds)
	case seconds < 100:
		return fmt.Sprintf("%.1f s", seconds)
	case whole < 3600:
		return fmt.Sprintf("%dm %02ds", whole/60, whole%60)
	case whole < 100*3600:
		return fmt.Sprintf("%dh %02dm", whole/3600, whole/60%60)
	default:
		return fmt.Sprintf("%d days", whole/86400)
	}
}

// clock shows a time's day too when the log covers several.
func (r *Report) clock(t time.Time) string {
	if r.First.Format(time.DateOnly) != r.Last.Format(time.DateOnly) {
		return t.Format("Jan 02 15:04:05.00")
	}
	return t.Format("15:04:05.00")
}

// listCounts names the first few: "a ×3, b and more".
func listCounts(counts []Count, most int) string {
	var names []string
	for _, c := range counts[:min(most, len(counts))] {
		if c.Count > 1 {
			c.Name += " ×" + formatCount(c.Count)
		}
		names = append(names, c.Name)
	}
	if len(counts) > most {
		return strings.Join(names, ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

func (s *Stall) size() string {
	switch {
	case s.UnattachedBlocks == 0:
		return plural(s.Requests, "request")
	case s.Requests == 0:
		return plural(s.UnattachedBlocks, "block")
	}
	return plural(s.Requests, "request") + " + " + plural(s.UnattachedBlocks, "block")
}
