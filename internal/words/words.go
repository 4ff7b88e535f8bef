// Package words writes numbers, lengths of time and lists as a reader expects them.
package words

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/profile"
)

// Number writes 1234567 as "1,234,567".
func Number(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural counts a regular noun.
func Plural(n int64, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "sh"):
		noun += "es"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Seconds writes a length of time with about three digits.
func Seconds(seconds float64) string {
	whole := int64(seconds + 0.5)
	switch {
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
	}
	return fmt.Sprintf("%d days", whole/86400)
}

// Counts names the first few of a list: "a ×3, b and more".
func Counts(counts []profile.Count, most int) string {
	var names []string
	for _, c := range counts[:min(most, len(counts))] {
		if c.Count > 1 {
			c.Name += " ×" + Number(c.Count)
		}
		names = append(names, c.Name)
	}
	if len(counts) > most {
		return strings.Join(names, ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
