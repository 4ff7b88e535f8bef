package shipper

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeysThatNameASource(t *testing.T) {
	for _, key := range []string{"path", "fluent.tag", "k8s.pod.uid", "_HOSTNAME", "_PID", "_SYSTEMD_UNIT", "container_id", "logStreamName", "log.file.path_resolved"} {
		assert.True(t, namesSource(key), key)
	}
	for _, key := range []string{"time", "log.file.record_number", "k8s.event.uid", "__CURSOR", "_SOURCE_REALTIME_TIMESTAMP", "stage", "resource", "url.path"} {
		assert.False(t, namesSource(key), key)
	}
}
