package apiserverlogprocessor

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/otlp/summary"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// The values of Config.RoutineRequests.
const (
	routineKeep  = "keep"
	routineCount = "count"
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
	// RoutineRequests is "keep", or "count" to replace the audit events of routine requests with summaries. Empty is "keep".
	RoutineRequests string `mapstructure:"routine_requests"`
	// SlowAfter is the length from which a request is not routine. It has an effect only below 500 ms. 0 is 500 ms.
	SlowAfter time.Duration `mapstructure:"slow_after"`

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
	if c.RoutineRequests != "" && c.RoutineRequests != routineKeep && c.RoutineRequests != routineCount {
		errs = append(errs, fmt.Errorf("routine_requests: want keep or count, not %q", c.RoutineRequests))
	}
	if c.SlowAfter < 0 {
		errs = append(errs, errors.New("slow_after: must not be negative"))
	}
	return errors.Join(errs...)
}

// routineRule returns nil if every request keeps its records.
func (c *Config) routineRule() *summary.Rule {
	if c.RoutineRequests != routineCount {
		return nil
	}
	return &summary.Rule{SlowAfter: cmp.Or(c.SlowAfter, request.Slow), KeepsObjects: c.KeepAuditObjects}
}
