//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const configMaps = "/api/v1/namespaces/default/configmaps"

const webhookConfiguration = `
metadata: {name: %[1]s}
webhooks:
  - name: %[1]s.example.com
    clientConfig: {url: %[2]q, caBundle: %[3]s}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]
    objectSelector: {matchLabels: {webhook: %[1]s}}
    failurePolicy: %[4]s
    sideEffects: None
    admissionReviewVersions: [v1]
`

// configMap is an object that only the named webhook is asked about.
func configMap(name, webhook, value string) string {
	return fmt.Sprintf(`{metadata: {name: %q, labels: {webhook: %q}}, data: {key: %q}}`, name, webhook, value)
}

// addWebhook registers a webhook that fails open.
func (c *cluster) addWebhook(t *testing.T, name string, handler http.HandlerFunc) {
	c.addWebhookWithPolicy(t, name, "Ignore", handler)
}

// addWebhookWithPolicy registers NAME.example.com, and waits until the apiserver calls it.
func (c *cluster) addWebhookWithPolicy(t *testing.T, name, failurePolicy string, handler http.HandlerFunc) *httptest.Server {
	var called atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		called.Store(true)
		handler(w, r)
	}))
	server.TLS = c.identity.tls.Clone()
	server.StartTLS()
	t.Cleanup(server.Close)

	c.call(t, http.MethodPost, "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
		fmt.Sprintf(webhookConfiguration, name, server.URL, base64.StdEncoding.EncodeToString(c.identity.certPEM), failurePolicy), http.StatusCreated)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		c.call(t, http.MethodPost, configMaps+"?dryRun=All", configMap("probe", name, ""), http.StatusCreated)
		assert.True(t, called.Load())
	}, patience, tick)
	return server
}

func allowSlowly(w http.ResponseWriter, r *http.Request) {
	time.Sleep(1500 * time.Millisecond)
	allow(w, r)
}

func allow(w http.ResponseWriter, r *http.Request) {
	var review struct{ Request struct{ UID string } }
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true}}`, review.Request.UID)
}

func fail(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "out of order", http.StatusInternalServerError)
}
