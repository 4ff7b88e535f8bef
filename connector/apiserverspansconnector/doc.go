//go:generate mdatagen metadata.yaml

// Package apiserverspansconnector turns the records of slow kube-apiserver requests into spans.
package apiserverspansconnector
