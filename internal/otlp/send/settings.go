package send

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	protocolGRPC = "grpc"
	protocolHTTP = "http/protobuf"
	protocolJSON = "http/json"
)

// settings say how one signal reaches its backend.
type settings struct {
	protocol string
	url      *url.URL
	headers  map[string]string
	tls      *tls.Config // nil for plain text
	gzip     bool
	timeout  time.Duration
}

// environment reads the OTEL_EXPORTER_OTLP_ variables. A signal's own wins over the general one.
type environment struct{ signal string }

func (e environment) get(name string) (variable, value string) {
	variable = "OTEL_EXPORTER_OTLP_" + strings.ToUpper(e.signal) + "_" + name
	if value = os.Getenv(variable); value == "" {
		variable = "OTEL_EXPORTER_OTLP_" + name
		value = os.Getenv(variable)
	}
	return variable, value
}

func readSettings(signal, endpoint, protocol string) (settings, error) {
	env := environment{signal}
	s := settings{timeout: 10 * time.Second}
	if err := s.readEndpoint(env, endpoint, protocol); err != nil {
		return s, err
	}
	if variable, value := env.get("TIMEOUT"); value != "" {
		millis, err := strconv.Atoi(value)
		if err != nil || millis <= 0 {
			return s, fmt.Errorf("%s: want milliseconds, not %q", variable, value)
		}
		s.timeout = time.Duration(millis) * time.Millisecond
	}
	variable, compression := env.get("COMPRESSION")
	if s.gzip = compression == "gzip"; !s.gzip && compression != "" && compression != "none" {
		return s, fmt.Errorf("%s: want gzip or none, not %q", variable, compression)
	}
	if err := s.readHeaders(env); err != nil || s.url.Scheme != "https" {
		return s, err
	}
	return s, s.readTLS(env)
}

func (s *settings) readEndpoint(env environment, endpoint, protocol string) error {
	scheme, address, hasScheme := strings.Cut(endpoint, "://")
	if !hasScheme {
		scheme, address = "", endpoint
	}
	var err error
	if s.url, err = url.Parse("//" + address); err != nil || s.url.Hostname() == "" {
		return fmt.Errorf("--otlp-endpoint: want a URL or HOST:PORT, not %q", endpoint)
	}
	usual := protocolHTTP
	if port := s.url.Port(); scheme == "grpc" || scheme == "grpcs" || port == "4317" || !hasScheme && port != "4318" && s.url.Path == "" {
		usual = protocolGRPC
	}
	_, fromEnvironment := env.get("PROTOCOL")
	if strings.HasPrefix(scheme, "grpc") {
		fromEnvironment = ""
	}
	if s.protocol = cmp.Or(protocol, fromEnvironment, usual); s.protocol == "http" {
		s.protocol = protocolHTTP
	}
	if s.protocol != protocolGRPC && s.protocol != protocolHTTP && s.protocol != protocolJSON {
		return fmt.Errorf("OTLP protocol: want grpc, http/protobuf or http/json, not %q", s.protocol)
	}
	switch scheme {
	case "http", "grpc":
		s.url.Scheme = "http"
	case "https", "grpcs":
		s.url.Scheme = "https"
	case "":
		s.url.Scheme = impliedScheme(env, s.url.Hostname())
	default:
		return fmt.Errorf("--otlp-endpoint: want the scheme http, https, grpc or grpcs, not %q", scheme)
	}
	// An endpoint copied with a signal's path still serves as the base.
	base := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(s.url.Path, "/"), "/v1/logs"), "/v1/traces")
	s.url.Path = base + "/v1/" + env.signal
	return nil
}

// impliedScheme leaves TLS off only when asked to, or for this machine.
func impliedScheme(env environment, host string) string {
	_, insecure := env.get("INSECURE")
	_, certificate := env.get("CERTIFICATE")
	isLocal := host == "localhost" || net.ParseIP(host).IsLoopback()
	if strings.EqualFold(insecure, "true") || insecure == "" && certificate == "" && isLocal {
		return "http"
	}
	return "https"
}

func (s *settings) readHeaders(env environment) error {
	variable, list := env.get("HEADERS")
	s.headers = map[string]string{}
	for header := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(header) == "" {
			continue
		}
		key, escaped, ok := strings.Cut(header, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !ok || err != nil {
			return fmt.Errorf("%s: want key=value pairs, joined by commas", variable) // Never repeat a token.
		}
		s.headers[strings.TrimSpace(key)] = value
	}
	return nil
}

func (s *settings) readTLS(env environment) error {
	s.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	if variable, path := env.get("CERTIFICATE"); path != "" {
		pem, err := os.ReadFile(path)
		if s.tls.RootCAs = x509.NewCertPool(); err == nil && !s.tls.RootCAs.AppendCertsFromPEM(pem) {
			err = errors.New("the file holds no PEM certificate")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
	}
	variable, certificate := env.get("CLIENT_CERTIFICATE")
	if _, key := env.get("CLIENT_KEY"); certificate != "" || key != "" {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return fmt.Errorf("%s and its CLIENT_KEY: %w", variable, err)
		}
		s.tls.Certificates = []tls.Certificate{pair}
	}
	return nil
}
