package send

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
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
	return c.readAnswer(answer, response)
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

// transportError marks a request that got no answer as retryable, unless the TLS settings are at fault.
// It drops the URL that the HTTP client puts in its errors, because send names the host itself.
func transportError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	if isUntrusted || isNotTLS || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return retryableError{error: err}
}

// readAnswer fills response from a successful answer, and turns any other into an error.
func (c *channel) readAnswer(answer *http.Response, response response) error {
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxResponseBytes))
	succeeded := answer.StatusCode >= 200 && answer.StatusCode < 300
	if !succeeded {
		return c.statusError(answer, body)
	}
	if err != nil {
		// The part that is missing may have been a rejection, and OTLP prefers a duplicate to a loss.
		return retryableError{error: fmt.Errorf("reading the answer: %w", err)}
	}
	if len(body) == 0 {
		return nil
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
func (c *channel) statusError(answer *http.Response, body []byte) error {
	err := fmt.Errorf("%s: %s", answer.Status, failureReason(answer, body))
	switch answer.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return retryableError{error: err, after: retryAfter(answer.Header, time.Now())}
	case http.StatusNotFound:
		return c.notFound(fmt.Errorf("%s: %w", answer.Request.URL.Path, err))
	}
	return err
}

// retryAfter returns the wait that a Retry-After header asks for, in seconds or as a date. It is 0 if there is none.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	// For a number that is too large, ParseUint returns the largest of 32 bits, which a Duration can hold.
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The date is by the server's clock, which may differ from this one.
	serverNow, err := http.ParseTime(header.Get("Date"))
	if err == nil {
		now = serverNow
	}
	return max(date.Sub(now), 0)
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
