package apiserverlogprocessor

import (
	"errors"
	"fmt"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// Config holds the processor's settings. None is required.
type Config struct {
	// Timezone is that of the apiserver's clock: an IANA name, or an offset such as "+05:30".
	Timezone string `mapstructure:"timezone"`
	// Year is that of each source's first entry.
	Year int `mapstructure:"year"`
	// KeepOriginal keeps each entry's text in log.record.original.
	KeepOriginal bool `mapstructure:"keep_original"`
	// KeepAuditObjects keeps the request and response objects of audit events, which can hold secrets.
	KeepAuditObjects bool `mapstructure:"keep_audit_objects"`
	// ForceFlushPeriod is how long an unfinished entry waits for its next line.
	ForceFlushPeriod time.Duration `mapstructure:"force_flush_period"`

	_ struct{} // Keeps callers to keyed literals, so that settings can be added.
}

// Validate checks the settings.
func (c *Config) Validate() error {
	var errs []error
	if _, err := clock.ParseZone(c.Timezone); err != nil {
		errs = append(errs, fmt.Errorf("timezone: %w", err))
	}
	if err := clock.CheckYear(c.Year); err != nil {
		errs = append(errs, fmt.Errorf("year: %w", err))
	}
	if c.ForceFlushPeriod <= 0 {
		errs = append(errs, errors.New("force_flush_period: must be positive"))
	}
	return errors.Join(errs...)
}
