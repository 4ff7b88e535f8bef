package fluentbit

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const howToRecord = "Put fluent-bit on PATH and run: go -C integration test ./fluentbit -run RealFluentBit -record"

// manifest says what a recording was made from.
type manifest struct {
	Version string `json:"version"`
	Config  string `json:"config_sha256"`
	Input   string `json:"input_sha256"`
}

func (s scenario) recordingPath(extension string) string {
	return harness.Path("testdata", "fluentbit", s.name+extension)
}

// manifest describes the scenario as it is today.
func (s scenario) manifest(t *testing.T) manifest {
	// Only the settings count, so that one can edit a comment without Fluent Bit at hand.
	var settings map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(s.config), &settings))
	return manifest{Config: digest(t, settings), Input: digest(t, nodeLogs(t, s.repeats))}
}

// digest goes through JSON, which sorts a map's keys.
func digest[Value any](t *testing.T, values map[string]Value) string {
	text, err := json.Marshal(values)
	require.NoError(t, err)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

func (s scenario) saveRecording(t *testing.T, version string, messages []byte) {
	made := s.manifest(t)
	made.Version = version
	text, err := json.MarshalIndent(made, "", "  ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.recordingPath(".json"), append(text, '\n'), 0o600))

	// Unlike gzip, zstd looks back far enough to see that the logs repeat.
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.recordingPath(".zst"), encoder.EncodeAll(messages, nil), 0o600))
}

// checkRecordingIsCurrent returns an error if Fluent Bit would no longer send what was recorded.
func (s scenario) checkRecordingIsCurrent(t *testing.T) error {
	text, err := os.ReadFile(s.recordingPath(".json"))
	require.NoError(t, err, howToRecord)
	var recorded manifest
	require.NoError(t, json.Unmarshal(text, &recorded))

	current := s.manifest(t)
	var changed string
	switch {
	case current.Config != recorded.Config:
		changed = "Fluent Bit's config (config/fluent-bit.yaml, with the examples of docs/shippers.md)"
	case current.Input != recorded.Input:
		changed = "The input (what nodeLogs makes of testdata/recorded)"
	default:
		return nil
	}
	return fmt.Errorf("%s has changed since testdata/fluentbit/%s.zst was recorded.\n%s", changed, s.name, howToRecord)
}

// loadRecording returns the messages that Fluent Bit sent, in order.
func (s scenario) loadRecording(t *testing.T) [][]byte {
	if err := s.checkRecordingIsCurrent(t); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(s.recordingPath(".zst"))
	require.NoError(t, err, howToRecord)
	defer file.Close()
	decoder, err := zstd.NewReader(file)
	require.NoError(t, err)
	defer decoder.Close()

	var messages [][]byte
	scanner := s.protocol.scanner(decoder)
	for scanner.Scan() {
		messages = append(messages, bytes.Clone(scanner.Bytes()))
	}
	require.NoError(t, scanner.Err())
	require.NotEmpty(t, messages)
	return messages
}

func TestAStaleRecordingIsNoticed(t *testing.T) {
	current := scenarios(t)[0]

	commented := current
	commented.config += "# A comment changes nothing.\n"
	require.NoError(t, commented.checkRecordingIsCurrent(t))

	otherConfig := current
	otherConfig.config = strings.Replace(current.config, "path_key: path", "path_key: file", 1)
	require.ErrorContains(t, otherConfig.checkRecordingIsCurrent(t), "config/fluent-bit.yaml")

	otherInput := current
	otherInput.repeats++
	require.ErrorContains(t, otherInput.checkRecordingIsCurrent(t), "The input")
}
