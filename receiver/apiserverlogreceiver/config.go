package apiserverlogreceiver

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer"
	"github.com/open-telemetry/opentelemetry-collector-contrib/pkg/stanza/fileconsumer/matcher"
	"go.opentelemetry.io/collector/component"

	"github.com/apiserverlog/apiserverlog/internal/read/entry"
)

// Config holds the receiver's settings. They mean what they mean in the file_log receiver.
type Config struct {
	// Include lists globs of the files to read. They must match rotated names too.
	Include []string `mapstructure:"include"`
	// Exclude lists globs of files to leave out.
	Exclude []string `mapstructure:"exclude"`
	// StartAt is where to start in files that exist at start-up and have no checkpoint: "beginning" or "end".
	StartAt string `mapstructure:"start_at"`
	// StorageID names the extension that keeps checkpoints.
	StorageID *component.ID `mapstructure:"storage"`
	// PollInterval is how often files are checked.
	PollInterval time.Duration `mapstructure:"poll_interval"`
	// ForceFlushPeriod is how long an unfinished entry waits in a file that does not grow.
	ForceFlushPeriod time.Duration `mapstructure:"force_flush_period"`
	// Resource adds attributes to every resource, such as the node's name. Empty values are left out.
	Resource map[string]string `mapstructure:"resource"`

	_ struct{} // Keeps callers to keyed literals, so that settings can be added.
}

// Validate checks the settings.
func (c *Config) Validate() error {
	var errs []error
	if len(c.Include) == 0 {
		errs = append(errs, errors.New("include: name at least one file or glob"))
	} else if _, err := matcher.New(c.files().Criteria); err != nil {
		errs = append(errs, err)
	}
	if c.StartAt != "beginning" && c.StartAt != "end" {
		errs = append(errs, fmt.Errorf("start_at: want beginning or end, not %q", c.StartAt))
	}
	if c.PollInterval <= 0 {
		errs = append(errs, errors.New("poll_interval: must be positive"))
	}
	if c.ForceFlushPeriod <= 0 {
		errs = append(errs, errors.New("force_flush_period: must be positive"))
	}
	return errors.Join(errs...)
}

func (c *Config) files() *fileconsumer.Config {
	files := fileconsumer.NewConfig()
	files.Include, files.Exclude = c.Include, slices.Clone(c.Exclude)
	for _, glob := range c.Include {
		// A kubelet compresses a rotated file into NAME.tmp, which is unreadable until it is renamed.
		if strings.HasSuffix(glob, "*") && !strings.HasSuffix(glob, "**") {
			files.Exclude = append(files.Exclude, glob+".tmp")
		}
	}
	files.StartAt, files.PollInterval, files.FlushPeriod = c.StartAt, c.PollInterval, c.ForceFlushPeriod
	files.IncludeFileName, files.IncludeFilePath = false, true
	files.Encoding, files.Compression = "nop", "auto"
	files.InitialBufferSize, files.MaxLogSize = entry.RunBytes, entry.MaxRunBytes
	return files
}
