.PHONY: e2e

# These packages have tests, or longer forms of them, that `make test` leaves out.
E2E_PACKAGES = $(sort $(dir $(shell cd integration && grep -rl '^//go:build e2e' .)))

# Runs the long faults, and the tests that need etcd, kube-apiserver, Jaeger and VictoriaLogs.
e2e: build
	scripts/install-e2e.sh "$(TOOLS)"
	cd integration && $(GO_TEST) -tags e2e -p 1 -count=1 -timeout 25m $(E2E_PACKAGES)
