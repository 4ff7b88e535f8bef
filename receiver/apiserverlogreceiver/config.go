package apiserverlogreceiver

import (
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configretry"

	"github.com/apiserverlog/apiserverlog/internal/input/follow"
)

// Config holds the receiver's settings. Those for files mean what they mean in the file_log receiver.
type Config struct {
	// Include lists globs of the files to read. They must match rotated names too.
	Include []string `mapstructure:"include"`
	// Exclude lists globs of files to leave out.
	Exclude []string `mapstructure:"exclude"`
	// StartAt is where to start in files that exist at start-up and have no checkpoint: "beginning" or "end".
	StartAt string `mapstructure:"start_at"`
	// StorageID names the extension that keeps checkpoints.
	StorageID *component.ID `mapstructure:"storage"`
	// CheckpointDirectory is where the receiver keeps checkpoints itself, in place of an extension.
	// It takes over those that a file_storage extension has kept in the same directory.
	CheckpointDirectory string `mapstructure:"checkpoint_directory"`
	// SyncCheckpoints writes the files in CheckpointDirectory through to the disk. That spares duplicates after a power cut.
	SyncCheckpoints bool `mapstructure:"sync_checkpoints"`
	// ConcurrentBatches is how many batches of one file may be in the pipeline at once. They can then overtake each other.
	// 0 stands for 1.
	ConcurrentBatches int `mapstructure:"concurrent_batches"`
	// PollInterval is how often files are checked.
	PollInterval time.Duration `mapstructure:"poll_interval"`
	// ForceFlushPeriod is how long an unfinished entry waits in a file that does not grow.
	ForceFlushPeriod time.Duration `mapstructure:"force_flush_period"`
	// Resource adds attributes to every resource, such as the node's name. Empty values are left out.
	Resource map[string]string `mapstructure:"resource"`
	// OmitAuditObjects leaves the request and response objects out of audit events, so that they reach no
	// queue or gateway. It is off by default, because a processor further on may be set to keep them.
	OmitAuditObjects bool `mapstructure:"omit_audit_objects"`
	// RetryOnFailure says how a batch that the pipeline refuses is retried. Its zero value
	// stands for the defaults, so that a Config literal which leaves it out drops nothing.
	RetryOnFailure configretry.BackOffConfig `mapstructure:"retry_on_failure"`

	_ struct{} // Keeps callers to keyed literals, so that settings can be added.
}

// Validate checks the settings. The Collector also calls the Validate of RetryOnFailure.
func (c *Config) Validate() error {
	return errors.Join(c.validateFiles(), c.validateRetry())
}

func (c *Config) validateFiles() error {
	var errs []error
	if len(c.Include) == 0 {
		errs = append(errs, errors.New("include: name at least one file or glob"))
	} else {
		errs = append(errs, c.files().CheckGlobs())
	}
	if c.StartAt != "beginning" && c.StartAt != "end" {
		errs = append(errs, fmt.Errorf("start_at: want beginning or end, not %q", c.StartAt))
	}
	if c.StorageID != nil && c.CheckpointDirectory != "" {
		errs = append(errs, errors.New("checkpoint_directory: set either this or storage"))
	}
	if c.ConcurrentBatches < 0 {
		errs = append(errs, errors.New("concurrent_batches: must not be negative"))
	}
	if c.PollInterval <= 0 {
		errs = append(errs, errors.New("poll_interval: must be positive"))
	}
	if c.ForceFlushPeriod <= 0 {
		errs = append(errs, errors.New("force_flush_period: must be positive"))
	}
	return errors.Join(errs...)
}

// validateRetry refuses the values that configretry allows, but that would retry in a busy loop.
func (c *Config) validateRetry() error {
	retry := c.retry()
	if !retry.Enabled {
		return nil
	}
	var errs []error
	if retry.InitialInterval <= 0 {
		errs = append(errs, errors.New("retry_on_failure::initial_interval: must be positive"))
	}
	if retry.MaxInterval <= 0 {
		errs = append(errs, errors.New("retry_on_failure::max_interval: must be positive"))
	}
	if retry.Multiplier < 1 {
		errs = append(errs, errors.New("retry_on_failure::multiplier: must be at least 1"))
	}
	return errors.Join(errs...)
}

func (c *Config) files() follow.Config {
	return follow.Config{
		Include:           c.Include,
		Exclude:           c.Exclude,
		StartAtEnd:        c.StartAt == "end",
		PollInterval:      c.PollInterval,
		FlushPeriod:       c.ForceFlushPeriod,
		ConcurrentBatches: max(c.ConcurrentBatches, 1),
	}
}

func (c *Config) retry() configretry.BackOffConfig {
	if c.RetryOnFailure == (configretry.BackOffConfig{}) {
		return defaultRetry()
	}
	return c.RetryOnFailure
}
