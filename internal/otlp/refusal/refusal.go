// Package refusal tells a batch that is too large for a backend from one that the backend may yet take.
package refusal

import (
	"regexp"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var (
	// messageSize matches how gRPC servers word their limit on a message: those in Go and C, Java, .NET and Rust.
	// They use the same code for a quota, which passes with time.
	messageSize = regexp.MustCompile(`(?i)message (after decompression )?larger than max|message exceeds (the )?maximum|message length too large`)
	// contentTooLarge matches how the OTLP/HTTP exporter reports status 413, and how gRPC reports a proxy's. Neither gives it a code of its own.
	contentTooLarge = regexp.MustCompile(`HTTP Status Code 413\b|HTTP status code received from server: 413\b`)
)

// IsTooLarge reports whether a backend refused a batch for its size alone.
func IsTooLarge(err error) bool {
	if err == nil {
		return false
	}
	code := status.Code(err)
	mayBeOfSize := code == codes.ResourceExhausted || code == codes.OutOfRange
	return (mayBeOfSize && messageSize.MatchString(err.Error())) || contentTooLarge.MatchString(err.Error())
}
