//go:generate mdatagen metadata.yaml

// Package storedqueuereceiver sends on what an exporter has left in a queue on disk, and then removes the queue.
package storedqueuereceiver
