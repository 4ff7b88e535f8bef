package send

import (
	"bytes"
	"cmp"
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

	spb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	grpcgzip "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

const maxResponseBytes = 64 << 10

type request interface {
	MarshalProto() ([]byte, error)
	MarshalJSON() ([]byte, error)
}

type response interface {
	UnmarshalProto([]byte) error
	UnmarshalJSON([]byte) error
}

type grpcCall func(context.Context, *grpc.ClientConn) error

// channel carries one signal, over either conn or client.
type channel struct {
	settings
	signal string
	conn   *grpc.ClientConn
	client *http.Client
}

func openChannel(signal, endpoint, protocol string) (*channel, error) {
	s, err := readSettings(signal, endpoint, protocol)
	if err != nil {
		return nil, err
	}
	c := &channel{settings: s, signal: signal}
	if s.protocol != protocolGRPC {
		c.client = &http.Client{
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.tls, ForceAttemptHTTP2: true},
			// A redirect to a login page would turn a lost batch into "200 OK".
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		return c, nil
	}
	security, port := insecure.NewCredentials(), "4317"
	if s.tls != nil {
		security, port = credentials.NewTLS(s.tls), "443"
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(security)}
	if s.gzip {
		options = append(options, grpc.WithDefaultCallOptions(grpc.UseCompressor(grpcgzip.Name)))
	}
	c.conn, err = grpc.NewClient(net.JoinHostPort(s.url.Hostname(), cmp.Or(s.url.Port(), port)), options...)
	return c, err
}

func (c *channel) close() {
	if c.conn != nil {
		_ = c.conn.Close() // Every request has had its answer.
	} else {
		c.client.CloseIdleConnections()
	}
}

func (c *channel) sendOnce(ctx context.Context, request request, response response, call grpcCall) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if c.conn == nil {
		return c.post(ctx, request, response)
	}
	err := call(metadata.NewOutgoingContext(ctx, metadata.New(c.headers)), c.conn)
	switch status.Code(err) {
	case codes.Unavailable, codes.Aborted:
		c.conn.ResetConnectBackoff()
		return transient{error: err}
	case codes.ResourceExhausted:
		if len(status.Convert(err).Details()) > 0 { // OTLP retries it only if the server says when.
			return transient{error: err, after: time.Second}
		}
	case codes.Unimplemented:
		return fmt.Errorf("%w: %w", ErrUnsupported, err)
	}
	return err
}

func (c *channel) post(ctx context.Context, request request, response response) error {
	post, err := c.newPost(ctx, request)
	if err != nil {
		return err
	}
	answer, err := c.client.Do(post)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		if _, isNetwork := errors.AsType[*net.OpError](err); isNetwork {
			return transient{error: urlErr.Err}
		}
		return urlErr.Err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxResponseBytes))
	switch contentType := answer.Header.Get("Content-Type"); {
	case answer.StatusCode/100 != 2:
		return refusal(answer, body)
	case err != nil || len(body) == 0:
		return err
	case strings.Contains(contentType, "protobuf"):
		return response.UnmarshalProto(body)
	case strings.Contains(contentType, "json"):
		return response.UnmarshalJSON(body)
	case strings.Contains(contentType, "html"):
		return errors.New("the answer is a web page, so this is not an OTLP endpoint")
	}
	return nil
}

func (c *channel) newPost(ctx context.Context, request request) (*http.Request, error) {
	marshal, contentType := request.MarshalProto, "application/x-protobuf"
	if c.protocol == protocolJSON {
		marshal, contentType = request.MarshalJSON, "application/json"
	}
	body, err := marshal()
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {contentType}, "User-Agent": {"apiserverlog"}}
	if c.gzip {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(body) // A bytes.Buffer cannot fail.
		_ = writer.Close()
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	for key, value := range c.headers {
		header.Set(key, value)
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err == nil {
		post.Header = header
	}
	return post, err
}

func refusal(answer *http.Response, body []byte) error {
	reason := strings.TrimSpace(string(body))
	if details := new(spb.Status); strings.Contains(answer.Header.Get("Content-Type"), "protobuf") && proto.Unmarshal(body, details) == nil {
		reason = details.GetMessage()
	}
	err := fmt.Errorf("%s: %s", answer.Status, reason)
	switch answer.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
		return transient{error: err, after: time.Duration(seconds) * time.Second}
	case http.StatusNotFound:
		return fmt.Errorf("%w at %s: %w", ErrUnsupported, answer.Request.URL.Path, err)
	}
	return err
}
