//go:generate mdatagen metadata.yaml

// Package apiserverlogreceiver follows kube-apiserver log files and hands on whole entries.
package apiserverlogreceiver
