package retryrefusedextension

import (
	"context"
	"regexp"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/apiserverlog/apiserverlog/internal/otlp/refusal"
)

var _ extensionmiddleware.GRPCClient = (*middleware)(nil)

// fromTransport matches the errors that gRPC's client makes of a proxy's answer or a broken stream.
// Their codes are those of a permanent refusal, but no backend has seen the batch.
var fromTransport = regexp.MustCompile(
	`^(unexpected HTTP status code|transport: received unexpected content-type|stream terminated by RST_STREAM|server closed the stream)`)

func (m *middleware) GetGRPCClientOptions(context.Context) ([]grpc.DialOption, error) {
	return []grpc.DialOption{grpc.WithChainUnaryInterceptor(m.intercept)}, nil
}

func (m *middleware) intercept(
	ctx context.Context, method string, request, reply any, connection *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
) error {
	err := invoke(ctx, method, request, reply, connection, options...)
	destination := connection.Target() + method
	answer := status.Convert(err)
	if refusal.IsTooLarge(err) {
		m.noteAnswer(destination)
		// Some servers say this with a code that the exporter would retry for ever.
		return status.Error(codes.ResourceExhausted, answer.Message())
	}

	if fromTransport.MatchString(answer.Message()) && ctx.Err() == nil {
		m.noteFailure(ctx, destination, answer.Code().String(), err)
		return asUnavailable(answer)
	}
	switch answer.Code() {
	case codes.Canceled:
		// The collector is stopping, which says nothing of the backend.
	case codes.Unauthenticated, codes.PermissionDenied, codes.ResourceExhausted:
		m.noteFailure(ctx, destination, answer.Code().String(), err)
		return asUnavailable(answer)
	case codes.Unavailable, codes.DeadlineExceeded, codes.Aborted, codes.OutOfRange, codes.DataLoss:
		m.noteFailure(ctx, destination, answer.Code().String(), err)
	default:
		m.noteAnswer(destination)
	}
	return err
}

// asUnavailable gives an answer a code that OTLP retries. It keeps the details, which can say how long to wait.
func asUnavailable(answer *status.Status) error {
	changed := answer.Proto()
	changed.Code = int32(codes.Unavailable)
	changed.Message = answer.Code().String() + ": " + answer.Message()
	return status.ErrorProto(changed)
}
