package send

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"
)

// maxResponseBytes bounds how much of an answer is read.
const maxResponseBytes = 64 << 10

func newHTTPClient(s settings) *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, ForceAttemptHTTP2: true},
		// Redirects are not followed, because a login page would answer a lost batch with "200 OK".
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// post sends one request over HTTP, and fills response from the answer.
func (c *channel) post(ctx context.Context, request request, response response) error {
	post, err := c.newPost(ctx, request)
	if err != nil {
		return err
	}
	answer, err := c.client.Do(post)
	if err != nil {
		return transportError(err)
	}
	defer answer.Body.Close()
	return readAnswer(answer, response)
}

func (c *channel) newPost(ctx context.Context, request request) (*http.Request, error) {
	marshal := request.MarshalProto
	contentType := "application/x-protobuf"
	if c.protocol == protocolJSON {
		marshal = request.MarshalJSON
		contentType = "application/json"
	}
	body, err := marshal()
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {contentType}, "User-Agent": {"apiserverlog"}}
	if c.gzip {
		body = compress(body)
		header.Set("Content-Encoding", "gzip")
	}
	for key, value := range c.headers {
		header.Set(key, value)
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header = header
	return post, nil
}

func compress(body []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	// Writing to a bytes.Buffer cannot fail.
	_, _ = writer.Write(body)
	_ = writer.Close()
	return compressed.Bytes()
}

// transportError marks a failure of the network as retryable. It drops the URL
// that the HTTP client puts in its errors, because send names the host itself.
func transportError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	if _, isNetwork := errors.AsType[*net.OpError](err); isNetwork {
		return retryableError{error: err}
	}
	return err
}

// readAnswer fills response from a successful answer, and turns any other into an error.
func readAnswer(answer *http.Response, response response) error {
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxResponseBytes))
	succeeded := answer.StatusCode >= 200 && answer.StatusCode < 300
	if !succeeded {
		return statusError(answer, body)
	}
	if err != nil || len(body) == 0 {
		return err
	}
	contentType := answer.Header.Get("Content-Type")
	switch {
	case strings.Contains(contentType, "protobuf"):
		return response.UnmarshalProto(body)
	case strings.Contains(contentType, "json"):
		return response.UnmarshalJSON(body)
	case strings.Contains(contentType, "html"):
		return errors.New("the answer is a web page, so this is not an OTLP endpoint")
	}
	return nil
}

// statusError returns the error for an answer whose status is not a success.
func statusError(answer *http.Response, body []byte) error {
	err := fmt.Errorf("%s: %s", answer.Status, failureReason(answer, body))
	switch answer.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		// A header that is missing, or that holds a date, leaves the usual back-off.
		seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
		return retryableError{error: err, after: time.Duration(seconds) * time.Second}
	case http.StatusNotFound:
		return fmt.Errorf("%w at %s: %w", ErrUnsupported, answer.Request.URL.Path, err)
	}
	return err
}

// failureReason returns the message of the protobuf Status that OTLP servers send, or else the body as text.
func failureReason(answer *http.Response, body []byte) string {
	if strings.Contains(answer.Header.Get("Content-Type"), "protobuf") {
		var details status.Status
		err := proto.Unmarshal(body, &details)
		if err == nil {
			return details.GetMessage()
		}
	}
	return strings.TrimSpace(string(body))
}
