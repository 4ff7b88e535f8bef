package metrics

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

var rules = harness.Path("deploy", "prometheus", "rules.yaml")

func TestRulesPassPromtool(t *testing.T) {
	promtool := harness.Program(t, "promtool")
	for _, arguments := range [][]string{
		{"check", "rules", rules},
		{"test", "rules", harness.Path("deploy", "prometheus", "rules_test.yaml")},
	} {
		output, err := exec.Command(promtool, arguments...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
}
