package event

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

// find returns a message's event name and values, in the order in which they were read.
func find(text string) (printed string, m Match) {
	message, pairs, err := klog.ParseStructured(text, nil)
	if err != nil {
		message = text
	}
	m.Find(message, pairs)
	words := []string{strings.TrimPrefix(m.Name, "apiserver.")}
	for _, a := range m.Attributes {
		words = append(words, printValue(a))
	}
	return strings.Join(words, " "), m
}

func printValue(a Attribute) string {
	switch a.Kind {
	case Int:
		return fmt.Sprint(a.Int)
	case Float:
		return fmt.Sprint(a.Float)
	case List:
		return fmt.Sprint(a.List)
	default:
		return a.Text
	}
}

func TestFind(t *testing.T) {
	tested := map[string]bool{}
	f := func(text, want string) {
		t.Helper()
		got, m := find(text)
		assert.Equal(t, want, got, text)
		tested[m.Name] = true
		for _, e := range Catalogue {
			if e.Name != m.Name {
				continue
			}
			for _, a := range m.Attributes {
				assert.Contains(t, e.Keys(), a.Key, "the docs list what %s can have", e.Name)
			}
		}
	}
	f(`Failed calling webhook, failing open a.io: failed calling webhook "a.io": failed to call webhook: Post "https://s.n.svc:443/m?timeout=10s": service "s" not found`,
		"webhook.failed_open a.io service_not_found https://s.n.svc:443/m?timeout=10s s.n.svc 443")
	f(`Failed calling webhook, failing closed a.io: failed calling webhook "a.io": Post https://h/x?timeout=5s: dial tcp 1.2.3.4:1: connect: connection refused`,
		"webhook.failed_closed a.io connection_refused https://h/x?timeout=5s h")
	f(`"Unhandled Error" err="failed calling webhook \"a.io\": an error on the server (\"unknown\") has prevented" logger="UnhandledError"`, "webhook.error a.io server_error")
	f(`failed calling webhook "a.io": something new`, "webhook.error a.io _OTHER")
	f(`Context canceled when calling webhook a.io`, "webhook.canceled a.io")
	f(`rejected by webhook "a.io": &errors.StatusError{ErrStatus:v1.Status{Status:"Failure", Message:"no \"x\"", Reason:"", Code:403}}`, `webhook.rejected a.io denied no "x" 403`)
	f(`failed to prepare current and previous objects: conversion webhook for g.io/v1, Kind=W failed: context deadline exceeded`, "webhook.conversion_failed g.io v1 W timeout")
	f(`storage/cacher.go:/g: failed to list g.io/v1, Kind=W: conversion webhook for g.io/v1, Kind=W failed: x509: unknown`, "webhook.conversion_failed g.io v1 W certificate")
	f(`cacher (ws.g.io): unexpected ListAndWatch error: failed to list: conversion webhook for g.io/v1, Kind=W failed: EOF; reinitializing...`, "watch_cache.failed ws g.io connection_closed")
	f(`Loaded 2 mutating admission controller(s) successfully in the following order: A,B.`, "admission.plugins_loaded mutating [A B]")
	f(`quota admission added evaluator for: leases.coordination.k8s.io`, "quota.evaluator_added leases coordination.k8s.io")

	f(`timeout or abort while handling: GET "/x"`, "request.timeout GET /x")
	f(`timeout or abort while handling: method=GET URI="/x?a=1" audit-ID="i"`, "request.timeout GET /x a=1 i")
	f(`"Timeout or abort while handling" method="GET" URI="/x?a=1" auditID="i"`, "request.timeout GET /x a=1 i")
	f(`post-timeout activity - time-elapsed: 1.5s, GET "/x" result: <nil>`, "request.post_timeout 1.5 GET /x")
	f(`"Post-timeout activity" timeElapsed="1.5s" method="GET" path="/x" result=null`, "request.post_timeout 1.5 GET /x")
	f(`FinishRequest: post-timeout activity, waited for 5m0s, child goroutine has not returned yet`, "request.post_timeout 300")
	f(`apiserver received an error that is not an metav1.Status: rpctypes.EtcdError{code:0xe}: etcdserver: request timed out`, "request.internal_error etcd_timeout")
	f(`apiserver panic'd on GET /x`, "request.panicked GET /x")
	f(`"apiserver panic'd" method="GET" URI="/x" audit-ID="i"`, "request.panicked GET /x i")
	f(`QS(low): rejecting request "a" because of concurrency`, "request.throttled low")
	f(`Request to "/x" (source IP 10.0.0.7:1, user agent "k") before server is ready, possibly a sign for a broken load balancer setup.`, "request.before_ready /x 10.0.0.7 1")
	f(`no RequestInfo found in the context`, "request.info_missing")
	f(`apiserver was unable to write a fallback JSON response: http: Handler timeout`, "response.write_failed timeout")
	f(`"[SHOULD NOT HAPPEN] failed to update managedFields" err="x"`, "managed_fields.update_failed _OTHER")
	f("Observed a panic: x\ngoroutine 1 [running]:", "panic.recovered")
	f(`Error proxying data from client to backend: write tcp 1.1.1.1:1->2.2.2.2:2: write: broken pipe`, "proxy.failed client to backend connection_closed [1.1.1.1:1 2.2.2.2:2]")
	f(`"Error proxying data from backend to client" err="EOF"`, "proxy.failed backend to client connection_closed")
	f(`http: TLS handshake error from [::1]:5: remote error: tls: bad certificate`, "tls.handshake_failed ::1 5 certificate")

	f(`Unable to authenticate the request due to an error: [invalid bearer token, Token has expired.]`, "authentication.failed token_expired")
	f(`"Unable to authenticate the request" err="verifying certificate SN=12, SKID=, AKID= failed: x509: certificate has expired"`, "authentication.failed certificate_expired 12")
	f(`"Unable to authenticate the request" err="[invalid bearer token, context canceled]"`, "authentication.failed canceled")
	f(`Failed to make webhook authenticator request: context canceled`, "authentication.webhook_failed canceled")
	f(`Failed to make webhook authorizer request: context canceled`, "authorization.webhook_failed canceled")

	f("Error in audit plugin 'buffered' affecting 2 audit events: audit buffer queue blocked\nImpacted events:\nAUDIT: user-agent=\"a: connection refused\"", "audit.lost buffered 2 _OTHER")
	f(`Error in audit plugin 'log' affecting 1 audit events: write /a.log: no space left on device`, "audit.lost log 1 disk_full")

	f(`"retrying of unary invoker failed" error="etcdserver: no leader"`, "etcd.call_retried etcd_no_leader")
	f(`watch chan error: etcdserver: mvcc: required revision has been compacted`, "etcd.watch_failed compacted")
	f(`etcd: endpoint ([https://a:2379 https://b:2379]) compact failed: etcdserver: mvcc: database space exceeded`, "etcd.compaction_failed [https://a:2379 https://b:2379] etcd_out_of_space")
	f(`[core] [Channel #1]grpc: addrConn.createTransport failed to connect to {Addr: "a"}. Err: connection refused`, "grpc.connection_failed connection_refused")
	f(`"Unhandled Error" err="failed: unable to transform key \"/secrets/a\": no matching prefix"`, "encryption.transform_failed /secrets/a _OTHER")
	f(`"kms plugin failed health check probe" err="connection refused" name="v"`, "encryption.kms_unhealthy connection_refused v")
	f(`error processing encryption config file /a.yaml: bad`, "encryption.config_failed _OTHER")

	f(`unable to encode watch object *v1.WatchEvent: http2: stream closed (&streaming.encoder{x:"timed out"})`, "watch.encode_failed *v1.WatchEvent connection_closed")
	f(`"Failed to encode watch event" err="client disconnected"`, "watch.encode_failed connection_closed")
	f(`Forcing pods watcher close due to unresponsiveness: key: "/pods", labels: "a=b", fields: "". len(c.input) = 10`, "watch.closed_unresponsive pods /pods a=b")
	f(`Forcing watcher close due to unresponsiveness: *core.Pod`, "watch.closed_unresponsive *core.Pod")
	f(`Starting watch for /api/v1/pods, rv=1 labels= fields=`, "watch.started /api/v1/pods")
	f(`Terminating all watchers from cacher *core.Pod`, "watch_cache.terminated *core.Pod")
	f(`"Using watch cache" resource="pods"`, "watch_cache.enabled pods")
	f(`"cacher initialized" group="apps" resource="deployments"`, "watch_cache.initialized apps deployments")
	f(`k8s.io/client-go/reflector.go:167: Failed to watch *v1.Pod: too many requests`, "informer.failed *v1.Pod too_many_requests")
	f(`"Failed to watch" err="pods is forbidden" reflector="a" type="*v1.Pod"`, "informer.failed forbidden *v1.Pod")
	f(`factory.go:1: watch of *v1.Pod ended with: too old resource version`, "informer.watch_ended *v1.Pod compacted")
	f(`Starting reflector *v1.Pod (5m0s) from a.go:1`, "informer.started *v1.Pod")
	f(`Listing and watching *v1.Pod from a.go:1`, "informer.listing *v1.Pod")
	f(`"Stopping reflector" type="*v1.Pod"`, "informer.stopped *v1.Pod")
	f(`Waiting for caches to sync for node_authorizer`, "cache.sync_started node_authorizer")
	f(`Caches are synced for autoregister `, "cache.synced autoregister")
	f(`"Unable to sync caches" controller="a"`, "cache.sync_failed a")
	f(`caches populated`, "cache.populated")

	f(`Adding GroupVersion apps v1 to ResourceManager`, "api_group.added apps v1")
	f(`Adding GroupVersion  v1 to ResourceManager`, "api_group.added v1")
	f(`Adding GroupVersion v1 to ResourceManager`, "api_group.added v1")
	f(`Skipping API apps/v1beta2 because it has no resources.`, "api_group.skipped apps v1beta2")
	f(`API group "g" is not enabled, skipping.`, "api_group.disabled g")
	f(`Enabling API group "g".`, "api_group.enabled g")
	f("loading OpenAPI spec for \"v1.g\" failed with: service unavailable\n, Header: map[]", "api_service.openapi_failed v1.g unavailable")
	f(`error resolving n/s: no endpoints available for service "s"`, "api_service.unresolved n/s no_endpoints")
	f(`"changing APIService availability" name="v1.g" oldStatus="True" newStatus="False"`, "api_service.availability_changed v1.g False")
	f(`v1.g failed with: failing or missing response from https://10.0.0.1:443/apis/g/v1: bad status from it: 503`, "api_service.unavailable v1.g unavailable https://10.0.0.1:443/apis/g/v1 10.0.0.1 443")
	f(`v1.g failed with: Operation cannot be fulfilled on apiservices.x "v1.g": the object has been modified`, "api_service.update_failed v1.g conflict")
	f(`"allocated clusterIPs" service="n/s" clusterIPs={"IPv4":"10.96.0.1","IPv6":"::1"}`, "service.ip_allocated n/s [10.96.0.1 ::1]")
	f(`"allocated clusterIPs" service="n/s" clusterIPs=map[IPv4:10.96.0.1 IPv6:::1]`, "service.ip_allocated n/s [10.96.0.1 ::1]")
	f(`Resetting endpoints for master service "kubernetes" to [1.1.1.1 2.2.2.2]`, "endpoints.reset kubernetes [1.1.1.1 2.2.2.2]")
	f(`Found stale data, removed previous endpoints on kubernetes service`, "endpoints.stale_removed")
	f(`Unable to remove old endpoints from kubernetes service: StorageError: key not found, Code: 1`, "endpoints.remove_failed not_found")
	f(`unable to sync kubernetes service: etcdserver: no leader`, "service.sync_failed etcd_no_leader")
	f(`v1.g failed with: Get https://10.0.0.1:443: net/http: request canceled (Client.Timeout exceeded)`, "api_service.unavailable v1.g timeout https://10.0.0.1:443 10.0.0.1 443")
	f(`failed to ensure lease exists, will retry in 200ms, error: namespaces "a" not found`, "lease.ensure_failed not_found")
	f(`"Failed to update lease" err="etcdserver: leader changed"`, "lease.update_failed etcd_leader_changed")
	f(`while syncing ConfigMap "n/c", err: namespaces "n" not found`, "configmap.sync_failed n/c not_found")

	f(`Version: v1.28.13`, "server.version v1.28.13")
	f(`"Build information" version="v1.38.0"`, "server.version v1.38.0")
	f(`FLAG: --token="secret"`, "server.flag token")
	f(`"Golang settings" GOGC=""`, "server.runtime_settings")
	f(`external host was not specified, using 10.0.0.1`, "server.address_chosen [10.0.0.1]")
	f(`Using reconciler: lease`, "server.reconciler_chosen")
	f(`Serving securely on [::]:6443`, "server.listening :: 6443")
	f(`http: Accept error: accept tcp [::]:6443: accept4: too many open files; retrying in 1s`, "server.accept_failed _OTHER")
	f(`PostStartHook "rbac/bootstrap-roles" failed: timed out`, "server.hook_failed rbac/bootstrap-roles timeout")
	f(`"command failed" err="context deadline exceeded"`, "server.start_failed timeout")
	f(`Error creating leases: error creating storage factory: context deadline exceeded`, "server.start_failed timeout")
	f(`Unable to create storage backend: config (&{ /registry [http://localhost:2379]}), err (dial tcp: connection refused)`, "server.start_failed connection_refused")
	f(`Use of insecure cipher 'TLS_RSA_WITH_RC4_128_SHA' detected.`, "tls.insecure_cipher")
	f("http2: panic serving 10.0.0.1:4606: killing connection\ngoroutine 1 [running]:", "panic.recovered 10.0.0.1 4606")
	f(`unexpected ListAndWatch error: storage/cacher.go:/pods: etcdserver: no leader`, "watch_cache.failed etcd_no_leader")
	f(`[graceful-termination] waiting for shutdown to be initiated`, "server.shutdown_armed")
	f(`"[graceful-termination] shutdown event" name="ShutdownInitiated"`, "server.shutdown_phase ShutdownInitiated")
	f(`[graceful-termination] apiserver is exiting`, "server.exiting")
	f(`Stopped listening on 127.0.0.1:6443`, "server.stopped_listening 127.0.0.1 6443")
	f("etcd,log check failed: readyz\n[-]etcd failed: x", "health.check_failed [etcd log] readyz")
	f("etcd check failed: healthz [-]etcd failed: x", "health.check_failed [etcd] healthz")
	f("healthz check failed: etcd,log", "health.check_failed [etcd log]")
	f(`Starting OpenAPI V3 controller`, "controller.started OpenAPI V3")
	f(`"Shutting down controller" name="a"`, "controller.stopped a")
	f(`created clusterrole.rbac.authorization.k8s.io/admin`, "bootstrap.object_created admin")
	f(`all system priority classes are created successfully or already exist.`, "bootstrap.priority_classes_ready")

	f(`"Unhandled Error" err="encountered error syncing policies: failed to find resource. Rescheduling policy sync"`, "admission.policy_sync_failed _OTHER")
	f(`ClusterQuotaAdmission received non-meta object *unstructured.Unstructured`, "quota.object_skipped *unstructured.Unstructured")
	f(`context canceled`, "request.interrupted canceled")
	f(`context canceled by something new`, "")
	f(`invalid resource name ".": [may not be '.']`, "request.count_failed")
	f(`Ignoring PriorityLevelConfiguration object batch because its spec (x) is broken: bad`, "flow_control.config_ignored batch _OTHER")
	f(`"Failed to watch CA file, will retry later" err="no such file or directory"`, "tls.reload_failed no_such_file")
	f(`oidc authenticator: initializing plugin: Get "https://idp/x": dial tcp 192.0.2.9:443: i/o timeout`, "authentication.oidc_failed timeout https://idp/x idp")
	f(`failed to sync with latest state: etcdserver: request timed out`, "etcd.watch_sync_failed etcd_timeout")
	f(`failed to sync with latest state: Internal error occurred: unable to transform key "/a": EOF`, "encryption.transform_failed /a connection_closed")
	f(`failed to prepare current and previous objects: no matching prefix found`, "etcd.event_unreadable undecryptable")
	f(`failed to create connection to uds name /a.socket, error: dial unix /a.socket: connect: connection refused`, "egress.connection_failed connection_refused")
	f(`"Failed to get a backend" err="No agent available" dialID=1`, "egress.no_backend unreachable")
	f(`processing 90000 initEvents of pods (key: "/pods", labels: "", fields: "") took 1.4s`, "watch.initial_events_slow 90000 pods 1.4")
	f(`"WatchList initial events sent" path="/api/v1/pods" auditID="i" initLatency="4.2s"`, "watch.initial_list_sent /api/v1/pods i 4.2")
	f(`storage is (re)initializing: etcdserver: no leader`, "watch_cache.initializing etcd_no_leader")
	f(`"Failed to watch" err="failed to list *v1.Secret: storage is (re)initializing" type="*v1.Secret"`, "informer.failed storage_initializing *v1.Secret")
	f(`"Cache consistency check failed" group="" resource="pods"`, "watch_cache.inconsistent pods")
	f(`"Cache consistency check error" err="context canceled" group="" resource="pods"`, "watch_cache.check_failed pods canceled")
	f(`slow openapi aggregation of "widgets.example.com": 1.4s`, "openapi.aggregation_slow widgets.example.com 1.4")
	f(`unable to refresh the port allocations: etcdserver: request timed out`, "service.repair_failed etcd_timeout")
	f(`"Running ipallocator repair failed ... retrying" err="a is forbidden"`, "service.repair_failed forbidden")
	f(`"Will retry updating lease" err="failed 5 attempts to update lease" interval="10s"`, "lease.update_postponed _OTHER")
	f(`unable to update peer endpoint leases: etcdserver: mvcc: database space exceeded`, "lease.peer_update_failed etcd_out_of_space")
	f(`error retrieving resource lock kube-system/a: Get "https://h/x": context deadline exceeded`, "leader_election.failed timeout https://h/x h")
	f(`"audit.k8s.io/v1beta1" is deprecated and will be removed in a future release, use "audit.k8s.io/v1" instead`, "config.deprecated")
	f(`Setting GA feature gate A=true. It will be removed in a future release.`, "config.deprecated A")
	f(`unrecognized feature gate: A`, "config.unknown_feature_gate A")
	f(`alpha api enabled with emulated version 1.34 instead of the binary's version 1.34.2, at your own risk: api=g.io/v1alpha1`, "config.alpha_api_enabled g.io v1alpha1")
	f(`The manifest file is empty, ignoring.`, "config.no_metrics_manifest")
	f(`[graceful-termination] in-flight non long-running request(s) have drained`, "server.shutdown_progress")
	f(`something new: etcdserver: leader changed`, "etcd.call_failed etcd_leader_changed")
	f(`"Something new" err="etcdserver: request timed out"`, "etcd.call_failed etcd_timeout")
	f(`etcdserver: published member`, "")

	f("quota admission added evaluator for: pods\nstray text", "quota.evaluator_added pods")
	f("Version: v1.28.13\nstray", "server.version v1.28.13")
	f(`Starting something new`, "")
	f(`Version: v1 is a word, and this a sentence`, "")
	f(`"Unhandled Error" err="something new"`, "")
	for _, e := range Catalogue {
		assert.True(t, tested[e.Name], "%s has no test line", e.Name)
	}
}

func FuzzFind(f *testing.F) {
	for _, e := range Catalogue {
		f.Add(e.Messages[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, m := find(text)
		require.True(t, m.Name != "" || len(m.Attributes) == 0)
	})
}
