package apiservermetricsconnector

import (
	"errors"
	"fmt"
	"time"
)

// The values of Config.Source.
const (
	sourceAuto    = "auto"
	sourceAudit   = "audit"
	sourceHTTPLog = "httplog"
)

// leastCalls leaves room for one call in the tenth that series which are being replaced may add.
const leastCalls = 10

// Config holds the connector's settings. None is required.
type Config struct {
	// Source is the kind of record that counts as a request: "audit", "httplog", or "auto"
	// for audit events where a node has any and HTTP lines where it has none.
	Source string `mapstructure:"source"`
	// MaxCalls is how many combinations of client, verb and resource have series of their own.
	MaxCalls int `mapstructure:"max_calls"`
	// SlowAfter is the length from which a request becomes an exemplar.
	SlowAfter time.Duration `mapstructure:"slow_after"`
	// FlushInterval is how often the totals are sent.
	FlushInterval time.Duration `mapstructure:"flush_interval"`

	_ struct{} // Keeps callers to keyed literals, so that settings can be added.
}

// Validate checks the settings.
func (c *Config) Validate() error {
	var errs []error
	if c.Source != sourceAuto && c.Source != sourceAudit && c.Source != sourceHTTPLog {
		errs = append(errs, fmt.Errorf("source: want auto, audit or httplog, not %q", c.Source))
	}
	if c.MaxCalls < leastCalls {
		errs = append(errs, fmt.Errorf("max_calls: must be at least %d", leastCalls))
	}
	if c.SlowAfter < 0 {
		errs = append(errs, errors.New("slow_after: must not be negative"))
	}
	if c.FlushInterval <= 0 {
		errs = append(errs, errors.New("flush_interval: must be positive"))
	}
	return errors.Join(errs...)
}
