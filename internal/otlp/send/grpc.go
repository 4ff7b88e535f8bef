package send

import (
	"cmp"
	"context"
	"net"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// grpcCall exports one request over a connection, and keeps the response.
type grpcCall func(context.Context, *grpc.ClientConn) error

func newGRPCConn(s settings) (*grpc.ClientConn, error) {
	security := insecure.NewCredentials()
	defaultPort := otlpGRPCPort
	if s.tls != nil {
		security = credentials.NewTLS(s.tls)
		defaultPort = httpsPort
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(security)}
	if s.gzip {
		options = append(options, grpc.WithDefaultCallOptions(grpc.UseCompressor(gzip.Name)))
	}
	address := net.JoinHostPort(s.url.Hostname(), cmp.Or(s.url.Port(), defaultPort))
	return grpc.NewClient(address, options...)
}

// callGRPC makes one call with the channel's headers, and marks the errors that can be retried.
func (c *channel) callGRPC(ctx context.Context, call grpcCall) error {
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(c.headers))
	err := call(ctx, c.conn)
	delay, hasRetryInfo := retryInfo(err)
	switch status.Code(err) {
	case codes.Unavailable:
		// Without this, gRPC's own back-off could fail the next try before it reconnects.
		c.conn.ResetConnectBackoff()
		return retryableError{error: err, after: delay}
	case codes.Canceled, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.DataLoss:
		return retryableError{error: err, after: delay}
	case codes.ResourceExhausted:
		// OTLP retries this code only if the server says that it can recover.
		if hasRetryInfo {
			return retryableError{error: err, after: delay}
		}
	case codes.Unimplemented:
		return c.notFound(err)
	}
	return err
}

// retryInfo returns the wait that the server asks for in the details of an error.
func retryInfo(err error) (delay time.Duration, found bool) {
	for _, detail := range status.Convert(err).Details() {
		info, ok := detail.(*errdetails.RetryInfo)
		if ok {
			return info.GetRetryDelay().AsDuration(), true
		}
	}
	return 0, false
}
