package apiserverspansconnector

import (
	"errors"
	"fmt"
	"time"
)

const (
	sourceAudit   = "audit"
	sourceHTTPLog = "httplog"
	sourceNone    = "none"
)

// Config holds the connector's settings. None is required.
type Config struct {
	RequestSpans RequestSpansConfig `mapstructure:"request_spans"`
	Join         JoinConfig         `mapstructure:"join"`

	_ struct{} // Keeps callers to keyed literals, so that settings can be added.
}

// RequestSpansConfig chooses which requests get a span of their own.
type RequestSpansConfig struct {
	// Source is the kind of record that gives a request its span: "audit", "httplog" or "none".
	Source string `mapstructure:"source"`
	// MinDuration is the length from which a request is slow. 5xx and 429 always get a span.
	MinDuration time.Duration `mapstructure:"min_duration"`
	// ParentBlocks puts a request's block under its span. The source must log every request.
	ParentBlocks bool `mapstructure:"parent_blocks"`

	_ struct{}
}

// Validate checks the settings.
func (c *RequestSpansConfig) Validate() error {
	var errs []error
	if c.Source != sourceAudit && c.Source != sourceHTTPLog && c.Source != sourceNone {
		errs = append(errs, fmt.Errorf("source: want audit, httplog or none, not %q", c.Source))
	}
	if c.MinDuration < 0 {
		errs = append(errs, errors.New("min_duration: must not be negative"))
	}
	if c.ParentBlocks && c.Source == sourceNone {
		errs = append(errs, errors.New("parent_blocks: needs a source other than none"))
	}
	return errors.Join(errs...)
}

// JoinConfig lets the connector hold the spans that need more than one log.
type JoinConfig struct {
	// Enabled puts etcd's calls into their requests' traces, and narrows the ends of nested spans by their audit events.
	Enabled bool `mapstructure:"enabled"`
	// Wait is how far behind each other the logs can be read.
	Wait time.Duration `mapstructure:"wait"`
	// MaxWait is how long a call is held whose request may still be running. It is never less than Wait.
	MaxWait time.Duration `mapstructure:"max_wait"`
	// MaxHeld is the most calls that are held, and likewise the most entries of requests.
	MaxHeld int `mapstructure:"max_held"`

	_ struct{}
}

// Validate checks the settings, if they are used.
func (c *JoinConfig) Validate() error {
	if !c.Enabled {
		return nil
	}
	var errs []error
	if c.Wait <= 0 {
		errs = append(errs, errors.New("wait: must be positive"))
	}
	if c.MaxWait < 0 {
		errs = append(errs, errors.New("max_wait: must not be negative"))
	}
	if c.MaxHeld <= 0 {
		errs = append(errs, errors.New("max_held: must be positive"))
	}
	return errors.Join(errs...)
}
