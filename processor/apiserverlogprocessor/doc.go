//go:generate mdatagen metadata.yaml

// Package apiserverlogprocessor turns kube-apiserver log text into structured records.
package apiserverlogprocessor
