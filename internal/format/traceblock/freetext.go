package traceblock

import (
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// HasFreeText reports whether a block's line, from after its number, has a field that can hold a client's text.
// The times at the end of such a line may be the client's too, with the real ones on a later line of the log.
func HasFreeText(line string) bool {
	nameAndFields, _, _, ok := cutOpeningTimes(line)
	if !ok {
		nameAndFields, _, ok = cutItemTimes(line)
	}
	if !ok {
		return true
	}
	_, fields, _ := klog.CutQuoted(strings.TrimLeft(nameAndFields, " -["))
	// Only a handler's trace starts with a path, and a client chooses only what follows /api or /apis.
	path, startsWithPath := strings.CutPrefix(fields, " url:")
	if startsWithPath {
		return strings.HasPrefix(path, "/api")
	}
	return fields != ""
}

// TotalsAgree reports whether text ends as a block's first line does,
// with the total time of an END line, which is given from after its number.
func TotalsAgree(opening, end string) bool {
	_, _, printed, isOpening := cutOpeningTimes(opening)
	total, _, _, isEnd := cutDurations(end)
	if !isOpening || !isEnd {
		return false
	}
	length, ok := parseDuration(printed)
	return ok && (total-length).Abs() <= slack
}
