package apiserverlogreceiver

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/confmap"
)

// load sets one key of a valid config, and checks the result as the Collector does.
func load(key string, value any) (*Config, error) {
	config := defaultConfig().(*Config)
	settings := map[string]any{"include": []string{"0.log*"}}
	settings[key] = value
	if err := confmap.NewFromStringMap(settings).Unmarshal(config); err != nil {
		return nil, err
	}
	return config, confmap.Validate(config)
}

func TestABadSettingIsNamed(t *testing.T) {
	cases := []struct {
		key   string
		value any
	}{
		{"include", []string{}},
		{"include", []string{"["}},
		{"exclude", []string{"["}},
		{"start_at", "middle"},
		{"concurrent_batches", -1},
		{"poll_interval", "0s"},
		{"force_flush_period", "-1s"},
		{"retry_on_failure::enabled", "sometimes"},
		{"retry_on_failure::initial_interval", "0s"},
		{"retry_on_failure::max_interval", "0s"},
		{"retry_on_failure::multiplier", 0.5},
		{"retry_on_failure::randomization_factor", 2},
		{"retry_on_failure::max_elapsed_time", "-1s"},
		{"retry_on_failure::max_elapsed_time", "1s"},
	}
	for _, c := range cases {
		_, err := load(c.key, c.value)
		for name := range strings.SplitSeq(c.key, "::") {
			require.ErrorContains(t, err, name, "%s: %v", c.key, c.value)
		}
	}
}

func TestCheckpointsHaveOnePlace(t *testing.T) {
	config, err := load("storage", "file_storage")
	require.NoError(t, err)
	config.CheckpointDirectory = "state"
	require.ErrorContains(t, config.Validate(), "checkpoint_directory")
}

func TestOneRetrySettingLeavesTheOthers(t *testing.T) {
	config, err := load("retry_on_failure::enabled", false)
	require.NoError(t, err)
	want := defaultRetry()
	want.Enabled = false
	assert.Equal(t, want, config.retry())
}
