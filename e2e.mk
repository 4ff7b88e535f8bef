.PHONY: e2e

# Runs every integration test, with those that need etcd, kube-apiserver, Jaeger, VictoriaLogs, Prometheus and strace.
e2e: build
	scripts/install-e2e.sh "$(TOOLS)"
	cd integration && $(GO_TEST) -tags e2e -p 1 -count=1 -timeout 25m ./...
