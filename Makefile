TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS):$(PATH)
SOURCES := go.mod go.sum $(shell find cmd connector extension internal processor receiver -type f \
	-not -name '*_test.go' -not -path '*/testdata/*' -not -path 'internal/tools/*' -not -name '*.md')

# These packages run with the race detector. It upsets the tests of other packages that count allocations or memory.
CONCURRENT := ./connector/... ./extension/... ./processor/... ./receiver/... \
	./internal/input/... ./internal/otlp/send/... ./internal/pipeline/... ./internal/read
# Most of the command's tests search large outputs, which takes ten times as long under the race detector. These run under it too.
CONCURRENT_COMMAND_TESTS := 'Follow|Pipe|Interrupt|Signal|Convert|Golden'
packages = $(patsubst $(shell go list -m)/%,./%,$(shell go list $(1)))
SEQUENTIAL = $(filter-out $(call packages,$(CONCURRENT)),$(call packages,./...))

ifeq ($(CI),true)
# noskip is go test, except that a test that skips fails the run.
GO_TEST := $(TOOLS)/noskip
RACE := -race
test e2e: $(TOOLS)/noskip
else
GO_TEST := go test
RACE = $(shell go build -race runtime/race 2>/dev/null && echo -race || \
	echo "Testing without -race, which needs cgo and a C compiler." >&2)
endif

.PHONY: build test lint generate check-generated demo bench profile clean
.DEFAULT_GOAL := build
.DELETE_ON_ERROR:

build: bin/otelcol-apiserver bin/apiserverlog

# Go optimises for the profile that it finds beside the main package.
bin/otelcol-apiserver: builder-config.yaml default.pgo $(SOURCES) $(TOOLS)/builder
	mkdir -p _build && cp default.pgo _build/
	builder --config builder-config.yaml
	mkdir -p bin && mv _build/otelcol-apiserver $@

bin/apiserverlog: $(SOURCES)
	go build -trimpath -o $@ ./cmd/apiserverlog

# The tests in integration/ run the programs in bin/.
test: build
	$(GO_TEST) $(SEQUENTIAL)
	$(GO_TEST) $(RACE) -timeout 20m $(CONCURRENT)
	$(GO_TEST) $(RACE) -run $(CONCURRENT_COMMAND_TESTS) ./cmd/...
	cd internal/tools && $(GO_TEST) ./...
	cd integration && $(GO_TEST) -count=1 -timeout 20m ./...

lint: $(TOOLS)/golangci-lint
	go vet ./...
	golangci-lint run ./...
	go -C integration vet -tags e2e ./...
	cd integration && golangci-lint run --build-tags e2e ./...
	cd internal/tools && golangci-lint run ./...

generate: $(TOOLS)/mdatagen
	go generate ./...
	go mod tidy
	go -C integration mod tidy

check-generated: generate
	git diff --exit-code
	test -z "$$(git status --porcelain connector docs extension processor receiver)"

demo: build
	scripts/demo.sh

include e2e.mk

clean:
	rm -rf bin _build out .tools

$(TOOLS)/builder $(TOOLS)/mdatagen: internal/tools/go.mod
	go -C internal/tools build -o $@ go.opentelemetry.io/collector/cmd/$(@F)

$(TOOLS)/noskip: $(wildcard internal/tools/noskip/*.go)
	go -C internal/tools build -o $@ ./noskip

$(TOOLS)/golangci-lint: internal/tools/lint/go.mod
	go -C internal/tools/lint build -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

bench: build
	go -C integration run ./bench $(BENCH)

profile:
	go test -trimpath -run '^$$' -bench Pipeline -benchtime 3s -o /dev/null -cpuprofile default.pgo ./processor/apiserverlogprocessor
