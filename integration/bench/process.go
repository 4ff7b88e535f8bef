package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const runTimeout = 15 * time.Minute

// usage is what one run of a whole process cost.
type usage struct {
	cpu, wall time.Duration
	peakMiB   float64
}

// contender is a program with its configuration.
type contender struct {
	name      string
	program   string
	arguments []string
	// counter matches, in the page at metricsPath, the number of records that have been consumed.
	metricsPath string
	counter     *regexp.Regexp
	// countsLines means that the counter is of lines, not entries.
	countsLines bool
	// holdsLast means that the last entry waits for a timer.
	holdsLast bool
	// sink, if set, counts the records instead.
	sink *sink
}

var (
	acceptedRecords = regexp.MustCompile(`(?m)^otelcol_receiver_accepted_log_records\S* (\S+)`)
	parsedEntries   = regexp.MustCompile(`(?m)^otelcol_processor_apiserver_log_entries\S* (\S+)`)
	notUnderstood   = regexp.MustCompile(`(?m)^otelcol_processor_apiserver_log_entries\S*form="unknown"\S* (\S+)`)
	sentSpans       = regexp.MustCompile(`(?m)^otelcol_connector_apiserver_spans_sent_spans\S* (\S+)`)
	outputRecords   = regexp.MustCompile(`"proc_records":(\d+)`)
)

func collector(name string, counter *regexp.Regexp, configs ...string) contender {
	c := contender{name: name, program: harness.Collector, metricsPath: "/metrics", counter: counter}
	for _, config := range configs {
		c.arguments = append(c.arguments, "--config", harness.Path("integration", "bench", config))
	}
	return c.with(`service::telemetry::metrics::readers: [{pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:METRICS_PORT}"}}}}]`)
}

// with adds YAML to a collector's configuration.
func (c contender) with(yaml string) contender {
	c.arguments = append(slices.Clip(c.arguments), "--config", "yaml:"+yaml)
	return c
}

// process is a running contender.
type process struct {
	*exec.Cmd
	output  bytes.Buffer
	port    string
	exited  chan error
	started time.Time
}

func (c contender) start(path string) (*process, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &process{Cmd: exec.Command(c.program, c.arguments...), exited: make(chan error, 1), started: time.Now()}
	p.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	p.Env = append(os.Environ(), "IN="+path, "METRICS_PORT="+p.port)
	p.Stdout = &p.output
	p.Stderr = &p.output
	if err := listener.Close(); err != nil {
		return nil, err
	}
	if err := p.Start(); err != nil {
		return nil, err
	}
	go func() { p.exited <- p.Wait() }()
	return p, nil
}

func (p *process) stop() {
	_ = p.Process.Signal(syscall.SIGKILL) // It may have ended already.
	<-p.exited                            //nolint:errcheck // Being killed is its error.
}

var highWater = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMiB asks /proc, because rusage counts the memory of the parent that forked.
func (p *process) peakMiB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	return sum(highWater, status) / 1024
}

func (p *process) usage(peakMiB float64) usage {
	return usage{cpu: p.ProcessState.UserTime() + p.ProcessState.SystemTime(), wall: time.Since(p.started), peakMiB: peakMiB}
}

// measure runs the contender until it has consumed exactly the input.
func (c contender) measure(in input) (usage, error) {
	want := in.entries
	if c.countsLines {
		want = in.lines
	}
	if c.sink != nil {
		c.sink.records.Store(0)
	}
	p, err := c.start(in.path)
	if err != nil {
		return usage{}, err
	}
	enough := want
	if c.holdsLast {
		enough--
	}
	got := 0
	for got < enough && time.Since(p.started) < runTimeout {
		select {
		case err := <-p.exited:
			return usage{}, fmt.Errorf("%s ended early: %w\n%s", c.name, err, &p.output)
		case <-time.After(500 * time.Millisecond):
			got = c.consumed(p)
		}
	}
	peak := p.peakMiB()
	err = c.checkWork(p, in)
	p.stop()
	if err != nil {
		return usage{}, err
	}
	if got > want || got < want-1 {
		return usage{}, fmt.Errorf("%s consumed %d of %d records\n%s", c.name, got, want, &p.output)
	}
	return p.usage(peak), nil
}

// checkWork fails a run of ours that was fast because it parsed little or made no spans.
func (c contender) checkWork(p *process, in input) error {
	if c.counter != parsedEntries {
		return nil
	}
	for tries := 0; ; tries++ {
		page := c.metrics(p)
		unknown := int(sum(notUnderstood, page))
		spans := int(sum(sentSpans, page))
		if unknown <= in.entries/100 && spans >= in.blocks {
			return nil
		}
		if tries == 10 { // The last batch has had its time.
			return fmt.Errorf("%s left %d of %d entries unparsed, and made %d spans of %d blocks", c.name, unknown, in.entries, spans, in.blocks)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (c contender) consumed(p *process) int {
	if c.sink != nil {
		return int(c.sink.records.Load())
	}
	return int(sum(c.counter, c.metrics(p)))
}

func (c contender) metrics(p *process) []byte {
	answer, err := http.Get("http://127.0.0.1:" + p.port + c.metricsPath)
	if err != nil {
		return nil // It is not listening yet.
	}
	defer answer.Body.Close()
	page, _ := io.ReadAll(answer.Body)
	return page
}

func sum(number *regexp.Regexp, text []byte) (total float64) {
	for _, match := range number.FindAllSubmatch(text, -1) {
		value, _ := strconv.ParseFloat(string(match[1]), 64)
		total += value
	}
	return total
}

// measureCommand runs a program that ends by itself.
func measureCommand(c contender) (usage, string, error) {
	p, err := c.start("")
	if err != nil {
		return usage{}, "", err
	}
	peak := 0.0
	for {
		select {
		case err := <-p.exited:
			return p.usage(peak), p.output.String(), err
		case <-time.After(10 * time.Millisecond):
			peak = max(peak, p.peakMiB())
		}
	}
}
