package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// event is a line of go test -json. `go doc test2json` describes the fields.
type event struct {
	Action  string
	Package string
	Test    string
	Output  string
}

// printer holds a package's output until the package ends, because packages run at the same time.
type printer struct {
	out   io.Writer
	held  map[string][]event
	skips []skip
}

// printEvents prints each package's closing line and the output of the tests that did not pass. It returns the skips.
func printEvents(events io.Reader, out io.Writer) ([]skip, error) {
	p := &printer{out: out, held: map[string][]event{}}
	lines := bufio.NewReader(events)
	for {
		line, err := lines.ReadBytes('\n')
		p.addLine(line)
		if errors.Is(err, io.EOF) {
			return p.skips, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func (p *printer) addLine(line []byte) {
	var e event
	if err := json.Unmarshal(line, &e); err != nil {
		fmt.Fprintf(p.out, "%s", line)
		return
	}
	switch e.Action {
	case "build-output":
		fmt.Fprint(p.out, e.Output)
	case "output":
		if !isProgress(e.Output) {
			p.held[e.Package] = append(p.held[e.Package], e)
		}
	case "pass", "fail", "skip":
		if e.Test == "" {
			p.endPackage(e)
		} else {
			p.endTest(e)
		}
	}
}

// isProgress reports whether a line is one that go test prints only with -v or -json.
func isProgress(line string) bool {
	for _, prefix := range []string{"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME "} {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return line == "PASS\n"
}

// endTest leaves a failed test's output to be printed with its package. So does a test that never ends.
func (p *printer) endTest(end event) {
	switch end.Action {
	case "pass":
		p.takeOutput(end)
	case "skip":
		p.skips = append(p.skips, skip{pkg: end.Package, test: end.Test, output: p.takeOutput(end)})
	}
}

// takeOutput removes and returns what a test has printed.
func (p *printer) takeOutput(end event) string {
	var output strings.Builder
	p.held[end.Package] = slices.DeleteFunc(p.held[end.Package], func(e event) bool {
		if e.Test != end.Test {
			return false
		}
		output.WriteString(e.Output)
		return true
	})
	return output.String()
}

// endPackage keeps each test's lines together, though parallel tests print theirs in turns.
func (p *printer) endPackage(end event) {
	for _, e := range slices.Clone(p.held[end.Package]) {
		if e.Test != "" {
			fmt.Fprint(p.out, resultFirst(p.takeOutput(e)))
		}
	}
	fmt.Fprint(p.out, p.takeOutput(end))
}

// resultFirst moves a test's "--- FAIL" or "--- SKIP" line above its messages, where go test has it without -json.
func resultFirst(output string) string {
	var result, messages strings.Builder
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "--- FAIL: ") || strings.HasPrefix(line, "--- SKIP: ") {
			result.WriteString(line)
		} else {
			messages.WriteString(line)
		}
	}
	return result.String() + messages.String()
}
