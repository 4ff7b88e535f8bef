//go:generate mdatagen metadata.yaml

// Package apiserverincidentsconnector finds incidents in kube-apiserver records as they pass.
package apiserverincidentsconnector
