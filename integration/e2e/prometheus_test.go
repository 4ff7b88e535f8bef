//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/integration/harness"
)

const prometheusConfig = `
global: {scrape_interval: 2s, evaluation_interval: 2s}
rule_files: [%q]
scrape_configs:
  - job_name: collector
    static_configs: [{targets: [%q]}]
`

type prometheus struct{ url string }

// startPrometheus scrapes one target, with the alert rules that are shipped.
func startPrometheus(t *testing.T, target string) prometheus {
	address := harness.Address(t)
	config := fmt.Sprintf(prometheusConfig, harness.Path("deploy", "prometheus", "rules.yaml"), target)
	harness.Start(t, nil, program(t, "prometheus"),
		"--config.file="+tempFile(t, config), "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address)
	awaitOK(t, "http://"+address+"/-/ready")
	return prometheus{url: "http://" + address}
}

// labels returns one label of each series that a query gives.
func (p prometheus) labels(t require.TestingT, query, label string) (values []string) {
	status, body := get(t, p.url+"/api/v1/query?query="+url.QueryEscape(query))
	require.Equal(t, http.StatusOK, status, "%s", body)
	var answer struct {
		Data struct {
			Result []struct{ Metric map[string]string }
		}
	}
	require.NoError(t, json.Unmarshal(body, &answer))
	for _, series := range answer.Data.Result {
		values = append(values, series.Metric[label])
	}
	return values
}

func (p prometheus) firing(t require.TestingT) []string {
	return p.labels(t, `ALERTS{alertstate="firing"}`, "alertname")
}

func (p prometheus) everFired(t require.TestingT) []string {
	return p.labels(t, `count_over_time(ALERTS[1h])`, "alertname")
}
