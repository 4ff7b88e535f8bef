package storedqueuereceiver

import "errors"

// Config holds the receiver's settings.
type Config struct {
	// Directory is that of the file_storage extension in which the queues were kept.
	Directory string `mapstructure:"directory"`

	_ struct{} // Keeps callers to keyed literals, so that settings can be added.
}

// Validate checks the settings.
func (c *Config) Validate() error {
	if c.Directory == "" {
		return errors.New("directory: name the directory in which file_storage kept the queues")
	}
	return nil
}
