package follow

import (
	"slices"
	"strings"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/emit"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/matcher"
	"go.opentelemetry.io/collector/component"

	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// fingerprintBytes is how much of a file's start identifies it. Stored checkpoints depend on it.
const fingerprintBytes = 1000

// Config says which files to follow, and how.
type Config struct {
	// Include and Exclude are globs.
	Include []string
	Exclude []string
	// StartAt is "beginning" or "end". It applies to the files of the first poll, if there is no checkpoint.
	StartAt      string
	PollInterval time.Duration
	// FlushPeriod is how long an unfinished entry waits in a file that does not grow.
	FlushPeriod time.Duration
}

// CheckGlobs returns an error that starts with "include" or "exclude" if a glob is malformed.
func (c Config) CheckGlobs() error {
	_, err := matcher.New(c.criteria())
	return err
}

func (c Config) criteria() matcher.Criteria {
	exclude := slices.Clone(c.Exclude)
	for _, glob := range c.Include {
		// A kubelet compresses a rotated file into NAME.tmp, which is unreadable until it is renamed.
		if strings.HasSuffix(glob, "*") && !strings.HasSuffix(glob, "**") {
			exclude = append(exclude, glob+".tmp")
		}
	}
	return matcher.Criteria{Include: c.Include, Exclude: exclude}
}

// newManager builds a fileconsumer that calls back with runs of each file's bytes, unchanged.
func (c Config) newManager(telemetry component.TelemetrySettings, callback emit.Callback) (*fileconsumer.Manager, error) {
	config := fileconsumer.NewConfig()
	config.Criteria = c.criteria()
	config.StartAt = c.StartAt
	config.PollInterval = c.PollInterval
	config.FlushPeriod = c.FlushPeriod
	config.IncludeFileName = false
	config.IncludeFilePath = true
	config.Encoding = "nop"
	config.Compression = "auto"
	config.FingerprintSize = fingerprintBytes
	config.InitialBufferSize = entry.RunBytes
	config.MaxLogSize = entry.MaxRunBytes
	return config.Build(telemetry, callback, fileconsumer.WithSplitFunc(splitRuns))
}

// splitRuns makes each token a run of whole entries, so that no checkpoint falls inside one.
func splitRuns(data []byte, atEOF bool) (advance int, token []byte, err error) {
	n := entry.Cut(data, atEOF)
	if n == 0 {
		return 0, nil, nil
	}
	return n, data[:n], nil
}
