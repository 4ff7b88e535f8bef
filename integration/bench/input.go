package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const podLog = "var/log/pods/kube-system_kube-apiserver-n1_0123456789abcdef0123456789abcdef/kube-apiserver/0.log"

var (
	blockStart = regexp.MustCompile(`(\] |"msg":")Trace\[\d+\]: \\?"`)
	klogHeader = regexp.MustCompile(`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] `)
	blockLine  = regexp.MustCompile(` (Trace\[\d+\]: [^"])`)
)

// input is a file of CRI lines on disk.
type input struct {
	path                   string
	entries, lines, blocks int
	isJSON                 bool
}

// sample is the entries that an input repeats.
type sample []string

// defaultSample is logs at the default verbosity: the corpus's four production logs, if they are at hand.
func defaultSample() (name string, s sample, err error) {
	folder := harness.Corpus()
	if folder == "" {
		s, err = textSample("v1.29.4-text.log", "")
		return "default verbosity (recorded)", s, err
	}
	paths, err := filepath.Glob(filepath.Join(folder, "seeds", "apiserver-*.txt"))
	if err != nil || len(paths) == 0 {
		return "", nil, errors.Join(fmt.Errorf("no seeds/apiserver-*.txt in %s", folder), err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", nil, err
		}
		// These logs were flattened: put back their padding and line breaks.
		for _, e := range splitEntries(string(text)) {
			const timeEnd = len("I0102 15:04:05.000000")
			rest := blockLine.ReplaceAllString(e[timeEnd:], "\n$1")
			s = append(s, e[:timeEnd]+"      "+rest)
		}
	}
	return "default verbosity (production)", s, nil
}

func splitEntries(text string) (s sample) {
	starts := klogHeader.FindAllStringIndex(text, -1)
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		s = append(s, strings.TrimSpace(text[start[0]:end]))
	}
	return s
}

// textSample is the klog entries of a recorded log that contain a text.
func textSample(name, containing string) (sample, error) {
	lines, err := lineSample(name)
	if err != nil {
		return nil, err
	}
	// The peers would join the etcd client's JSON lines to the entry before them.
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, `{"`) })
	entries := splitEntries(strings.Join(lines, "\n"))
	return slices.DeleteFunc(entries, func(e string) bool { return !strings.Contains(e, containing) }), nil
}

// lineSample prefers the corpus's whole recording to the trimmed one, which keeps mostly slow requests.
func lineSample(name string) (sample, error) {
	folder := cmp.Or(harness.Corpus(), harness.Path("testdata"))
	text, err := os.ReadFile(filepath.Join(folder, "recorded", name))
	return strings.Split(strings.TrimSpace(string(text)), "\n"), err
}

func (s sample) isJSON() bool { return s[0][0] == '{' }

func asCRI(entry string) string {
	stamp := "2026-12-25T02:44:36.000000123Z"
	if entry[0] != '{' {
		stamp = fmt.Sprintf("2026-%s-%sT%s123Z", entry[1:3], entry[3:5], entry[6:21])
	}
	prefix := stamp + " stderr F "
	return prefix + strings.ReplaceAll(entry, "\n", "\n"+prefix) + "\n"
}

// write repeats the sample, as a kubelet would store it, until it passes a size.
func (s sample) write(folder string, megabytes int) (input, error) {
	var once strings.Builder
	for _, entry := range s {
		once.WriteString(asCRI(entry))
	}
	repeats := megabytes*1e6/once.Len() + 1
	in := input{
		path:    filepath.Join(folder, podLog),
		entries: len(s) * repeats,
		lines:   strings.Count(once.String(), "\n") * repeats,
		blocks:  len(blockStart.FindAllString(once.String(), -1)) * repeats,
		isJSON:  s.isJSON(),
	}
	if err := os.MkdirAll(filepath.Dir(in.path), 0o755); err != nil {
		return in, err
	}
	file, err := os.Create(in.path)
	if err != nil {
		return in, err
	}
	out := bufio.NewWriter(file)
	for range repeats {
		_, _ = out.WriteString(once.String()) // Flush reports it.
	}
	return in, errors.Join(out.Flush(), file.Sync(), file.Close())
}
