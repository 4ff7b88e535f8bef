package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// These are the only reasons for which a test may skip.
const (
	noFluentBit = "fluent-bit is not on PATH"
	noCorpus    = "APISERVERLOG_CORPUS is not set"
)

// skip is a test that skipped, and what it printed.
type skip struct {
	pkg    string
	test   string
	output string
}

// excuse returns the reason for which the test may skip, or "".
func (s skip) excuse() string {
	needsFluentBit := strings.HasSuffix(s.pkg, "/integration/fluentbit") && strings.HasPrefix(s.test, "TestRealFluentBit/")
	switch {
	case needsFluentBit && s.says(noFluentBit):
		return noFluentBit
	case os.Getenv("APISERVERLOG_CORPUS") == "" && s.says(noCorpus):
		return noCorpus
	}
	return ""
}

// says reports whether the test's last message, which is that of t.Skip, is a reason.
func (s skip) says(reason string) bool {
	return strings.HasSuffix(resultFirst(s.output), ": "+reason+"\n")
}

// checkSkips prints a count for each excuse, and each test that has none. Such a test is an error.
func checkSkips(skips []skip, out io.Writer) error {
	excused := map[string]int{}
	unexcused := 0
	for _, s := range skips {
		if reason := s.excuse(); reason != "" {
			excused[reason]++
			continue
		}
		unexcused++
		fmt.Fprintf(out, "%sFAIL\t%s [a test skipped]\n", resultFirst(s.output), s.pkg)
	}
	for _, reason := range slices.Sorted(maps.Keys(excused)) {
		fmt.Fprintf(out, "Skipped because %s: %d\n", reason, excused[reason])
	}
	if unexcused > 0 {
		return fmt.Errorf("tests that skipped without an excuse: %d", unexcused)
	}
	return nil
}
