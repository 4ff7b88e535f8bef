package send

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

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
	switch status.Code(err) {
	case codes.Unavailable, codes.Aborted:
		// Without this, gRPC's own back-off could fail the next try before it reconnects.
		c.conn.ResetConnectBackoff()
		return retryableError{error: err}
	case codes.ResourceExhausted:
		// OTLP retries this code only if the server says when, which it does in the details.
		if len(status.Convert(err).Details()) > 0 {
			return retryableError{error: err, after: time.Second}
		}
	case codes.Unimplemented:
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	return err
}
