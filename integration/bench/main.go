// Command bench runs our collector and its peers in turn, as whole processes on
// Linux, and prints Markdown tables. docs/performance.md describes the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

var (
	runs      = flag.Int("runs", 3, "runs of each program; medians are printed")
	megabytes = flag.Int("mb", 200, "size of the main input; other logs get a quarter of it, and the memory test ten times it")
	parts     = flag.String("parts", "main,container,export,logs,memory,delay", "what to measure")
	oursOnly  = flag.Bool("ours", false, "leave the peers out")
)

type bench struct {
	folder string
	name   string
	sample sample
	sink   *sink
	// written is the input of the last comparison.
	written input
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var b bench
	var err error
	b.folder, err = os.MkdirTemp("", "apiserverlog-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)
	b.name, b.sample, err = defaultSample()
	if err != nil {
		return err
	}
	b.sink, err = startSink()
	if err != nil {
		return err
	}
	defer b.sink.Stop()
	known := map[string]func() error{
		"main": b.main, "container": b.container, "export": b.export, "logs": b.otherLogs, "memory": b.memory, "delay": b.delay,
	}
	for part := range strings.SplitSeq(*parts, ",") {
		if known[part] == nil {
			return fmt.Errorf("-parts: there is no %q", part)
		}
		if err := known[part](); err != nil {
			return err
		}
	}
	return nil
}

func ours() contender { return collector("ours", parsedEntries, "ours.yaml") }

func stock(isJSON bool) contender {
	if isJSON {
		return collector("stock", acceptedRecords, "peers/stock-json.yaml")
	}
	c := collector("stock", acceptedRecords, "peers/stock-pipeline.yaml")
	c.holdsLast = true
	return c
}

func everyone(isJSON bool) []contender {
	all := []contender{ours(), stock(isJSON)}
	if program, err := exec.LookPath("fluent-bit"); err == nil {
		config := "fluent-bit.conf"
		if isJSON {
			config = "fluent-bit-json.conf"
		}
		all = append(all, contender{
			name: "Fluent Bit", program: program, arguments: []string{"-c", harness.Path("integration", "bench", "peers", config)},
			metricsPath: "/api/v1/metrics", counter: outputRecords,
		})
	}
	return all
}

// compare runs the contenders in turn, so that a machine's slow minute falls on all of them.
func (b *bench) compare(title string, s sample, megabytes int, contenders ...contender) error {
	in, err := s.write(b.folder, megabytes)
	if err != nil {
		return err
	}
	b.written = in
	if *oursOnly {
		contenders = contenders[:1]
	}
	cpu := make([][]float64, len(contenders))
	peak := make([][]float64, len(contenders))
	for range *runs {
		for i, c := range contenders {
			u, err := c.measure(in)
			if err != nil {
				return err
			}
			cpu[i] = append(cpu[i], u.cpu.Seconds())
			peak[i] = append(peak[i], u.peakMiB)
		}
	}
	fmt.Printf("\n%s: %d MB, %d entries\n\n", title, megabytes, in.entries)
	fmt.Println("| Pipeline | CPU seconds (range) | Entries a CPU-second | CPU against the first | Peak MiB |\n|---|---|---|---|---|")
	for i, c := range contenders {
		fmt.Printf("| %s | %.2f (%.2f to %.2f) | %.0f | %.2f | %.0f |\n", c.name, median(cpu[i]), slices.Min(cpu[i]), slices.Max(cpu[i]),
			float64(in.entries)/median(cpu[i]), median(cpu[i])/median(cpu[0]), median(peak[i]))
	}
	return nil
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func (b *bench) main() error { return b.compare(b.name, b.sample, *megabytes, everyone(false)...) }

func (b *bench) container() error {
	alone := collector("file_log with container", acceptedRecords, "peers/container.yaml")
	alone.countsLines = true
	behind := collector("and our processor and connector", parsedEntries, "peers/container.yaml", "behind-container.yaml")
	if *oursOnly {
		return b.compare("Behind file_log", b.sample, *megabytes, behind)
	}
	return b.compare("Behind file_log", b.sample, *megabytes, alone, behind)
}

func (b *bench) export() error {
	return b.compare("With OTLP export", b.sample, *megabytes/4, b.sink.exporting(ours(), true), b.sink.exporting(stock(false), false))
}

func (b *bench) otherLogs() error {
	for _, log := range []struct {
		title string
		read  func() (sample, error)
	}{
		{"Text at -v=3", func() (sample, error) { return textSample("v1.34.3-oracle.log", "") }},
		{"JSON format", func() (sample, error) { return lineSample("v1.34.3-json-v3.log") }},
		{"Audit log", func() (sample, error) { return lineSample("v1.29.4-oracle.audit.jsonl") }},
		{"Trace blocks", func() (sample, error) { return textSample("v1.29.4-oracle.log", "] Trace[") }},
	} {
		s, err := log.read()
		if err != nil {
			return err
		}
		if err := b.compare(log.title, s, *megabytes/4, everyone(s.isJSON())...); err != nil {
			return err
		}
	}
	return nil
}

// memory takes one run of each, because the stock pipeline needs minutes.
func (b *bench) memory() error {
	defer func(usual int) { *runs = usual }(*runs)
	*runs = 1
	if err := b.compare("Ten times the input", b.sample, 10**megabytes, ours(), stock(false)); err != nil {
		return err
	}
	u, output, err := measureCommand(contender{program: harness.Command, arguments: []string{"report", "--json", b.folder}})
	if err != nil || !strings.Contains(output, fmt.Sprintf(`"entries": %d,`, b.written.entries)) {
		return errors.Join(fmt.Errorf("report did not count %d entries:\n%.1000s", b.written.entries, output), err)
	}
	fmt.Printf("\napiserverlog report on it: %.1f s, %.1f CPU seconds (%.2f cores), peak %.0f MiB\n",
		u.wall.Seconds(), u.cpu.Seconds(), u.cpu.Seconds()/u.wall.Seconds(), u.peakMiB)
	return nil
}

func (b *bench) delay() error {
	in, err := b.sample.write(b.folder, 0)
	if err != nil {
		return err
	}
	firstBlock := slices.IndexFunc(b.sample, func(e string) bool { return strings.HasSuffix(e, "] END") })
	block := asCRI(b.sample[firstBlock])
	spans, err := delays(b.sink.exporting(ours(), true), in.path, block, &b.sink.spans, 11)
	if err != nil {
		return err
	}
	fmt.Printf("\nFrom a block's END on disk to its spans at the backend: median %v, longest %v\n",
		median(spans).Round(time.Millisecond), slices.Max(spans).Round(time.Millisecond))
	if *oursOnly {
		return nil
	}
	records, err := delays(b.sink.exporting(stock(false), false), in.path, block, &b.sink.records, 3)
	if err != nil {
		return err
	}
	fmt.Printf("The stock pipeline, to its record: median %v\n", median(records).Round(time.Millisecond))
	return nil
}
