package fluentbit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const fileLogOverlay = `receivers:
  file_log:
    include: [/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log]
    start_at: beginning
    storage: file_storage
    include_file_path: true
    preserve_trailing_whitespaces: true
    operators: [{type: container}]
  file_log/audit:
    include: [/var/log/kubernetes/audit/audit.log]
    start_at: beginning
    storage: file_storage
service:
  pipelines:
    logs:
      receivers: [file_log, file_log/audit]
`

func TestFileLog(t *testing.T) {
	with := documented(t, fileLogOverlay)
	without := strings.Replace(with, "    operators: [{type: container}]\n", "", 1)
	require.NotEqual(t, with, without)
	for name, overlay := range map[string]string{"with the container operator": with, "without it": without} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t, 3)
			n.checkSameAsCommand(t, startCollector(t, n.config(t, "overlay.yaml", overlay)))
		})
	}
}
