package retryrefusedextension

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
)

var _ extensionmiddleware.HTTPClient = (*middleware)(nil)

func (m *middleware) GetHTTPRoundTripper(context.Context) (extensionmiddleware.WrapHTTPRoundTripperFunc, error) {
	wrap := func(_ context.Context, next http.RoundTripper) (http.RoundTripper, error) {
		return &roundTripper{middleware: m, next: next}, nil
	}
	return wrap, nil
}

type roundTripper struct {
	middleware *middleware
	next       http.RoundTripper
}

// RoundTrip turns a refusal of the credentials into an error, which the exporter retries as it does a lost connection.
func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	// The rest of the URL can hold a password.
	destination := request.URL.Host + request.URL.Path
	response, err := r.next.RoundTrip(request)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			r.middleware.noteFailure(ctx, destination, "none", err)
		}
		return nil, err
	}

	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		response.Body.Close()
		err = errors.New(response.Status)
		r.middleware.noteFailure(ctx, destination, strconv.Itoa(response.StatusCode), err)
		return nil, err
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		r.middleware.noteFailure(ctx, destination, strconv.Itoa(response.StatusCode), errors.New(response.Status))
	default:
		r.middleware.noteAnswer(destination)
	}
	return response, nil
}
