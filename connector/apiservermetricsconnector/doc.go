//go:generate mdatagen metadata.yaml

// Package apiservermetricsconnector counts all the requests in a kube-apiserver's records, by client, verb and resource.
package apiservermetricsconnector
