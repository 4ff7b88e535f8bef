//go:generate mdatagen metadata.yaml

// Package retryrefusedextension makes an OTLP exporter retry what a backend refuses for its credentials or a quota.
package retryrefusedextension
