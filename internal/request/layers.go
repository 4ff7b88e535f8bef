package request

import (
	"strings"
	"time"
)

// Layers is the time that a request spent in each layer, as its audit event says. A layer that is not shown has 0.
type Layers struct {
	// Annotated says that the part is an audit event with latency annotations.
	Annotated bool
	Queue     time.Duration
	// Mutating is the sum of all such calls, and Validating the longest, because those run in parallel.
	Mutating   time.Duration
	Validating time.Duration
	// Etcd is the sum of the calls, and Decoding is what the apiserver then did with their results.
	Etcd     time.Duration
	Decoding time.Duration
	// Response covers converting, encoding and sending it.
	Response time.Duration
}

// LayersOf reads the latencies of a part, whether they come from its entry or from its record.
func LayersOf(part *Part) Layers {
	layers := Layers{Annotated: len(part.Latencies) > 0}
	var transforming, serializing time.Duration
	for _, latency := range part.Latencies {
		length := min(max(latency.Duration, 0), part.Length())
		switch strings.ReplaceAll(latency.Layer, "_", "-") {
		case "apf-queue-wait":
			layers.Queue = length
		case "mutating-webhook":
			layers.Mutating = length
		case "validating-webhook":
			layers.Validating = length
		case "etcd":
			layers.Etcd = length
		case "decode-response-object":
			layers.Decoding = length
		case "transform-response-object":
			transforming = length
		case "serialize-response-object", "response-write":
			// Writing happens inside serializing.
			serializing = max(serializing, length)
		}
	}
	layers.Response = transforming + serializing
	return layers
}
