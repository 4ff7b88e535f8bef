package retryrefusedextension

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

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

// RoundTrip turns an answer that says nothing of the batch into an error, which the exporter retries as it does a lost connection.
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

	answer := strconv.Itoa(response.StatusCode)
	switch {
	case isRetriedByOTLP(response.StatusCode):
		r.middleware.noteFailure(ctx, destination, answer, errors.New(response.Status))
	case isAboutTheBatch(response):
		r.middleware.noteAnswer(destination)
	default:
		response.Body.Close()
		err = fmt.Errorf("%s (%s)", response.Status, cmp.Or(response.Header.Get("Content-Type"), "no content type"))
		r.middleware.noteFailure(ctx, destination, answer, err)
		return nil, err
	}
	return response, nil
}

func isRetriedByOTLP(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// isAboutTheBatch tells a backend's verdict from a refusal of the credentials, a wrong path, or a proxy's own page.
func isAboutTheBatch(response *http.Response) bool {
	contentType := response.Header.Get("Content-Type")
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		// The client sends the batch to the new address. After any other redirect it would only fetch a page, and count that as success.
		return true
	case http.StatusInternalServerError:
		// The Collector's own receiver answers so for a batch that its pipeline can never take.
		return strings.HasPrefix(contentType, "application/x-protobuf")
	}
	isSuccess := response.StatusCode >= http.StatusOK && response.StatusCode < http.StatusMultipleChoices
	return isSuccess && !strings.HasPrefix(contentType, "text/html")
}
