package send

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const defaultTimeout = 10 * time.Second

// settings say how one signal reaches its backend.
type settings struct {
	protocol string
	url      *url.URL
	headers  map[string]string
	tls      *tls.Config // nil for plain text
	gzip     bool
	timeout  time.Duration
}

// environment reads the OTEL_EXPORTER_OTLP_ variables for one signal.
type environment struct{ signal string }

// get returns a setting's value, and the variable to name in an error.
// The signal's own variable wins over the general one.
func (e environment) get(name string) (variable, value string) {
	variable = "OTEL_EXPORTER_OTLP_" + strings.ToUpper(e.signal) + "_" + name
	if os.Getenv(variable) == "" {
		variable = "OTEL_EXPORTER_OTLP_" + name
	}
	return variable, os.Getenv(variable)
}

func readSettings(signal, endpoint, protocol string) (settings, error) {
	env := environment{signal: signal}
	s := settings{timeout: defaultTimeout}
	if err := s.readEndpoint(env, endpoint, protocol); err != nil {
		return settings{}, err
	}
	if err := s.readTimeout(env); err != nil {
		return settings{}, err
	}
	if err := s.readCompression(env); err != nil {
		return settings{}, err
	}
	if err := s.readHeaders(env); err != nil {
		return settings{}, err
	}
	if s.url.Scheme == "https" {
		if err := s.readTLS(env); err != nil {
			return settings{}, err
		}
	}
	return s, nil
}

func (s *settings) readTimeout(env environment) error {
	variable, value := env.get("TIMEOUT")
	if value == "" {
		return nil
	}
	millis, err := strconv.Atoi(value)
	if err != nil || millis <= 0 {
		return fmt.Errorf("%s: want milliseconds, not %q", variable, value)
	}
	s.timeout = time.Duration(millis) * time.Millisecond
	return nil
}

func (s *settings) readCompression(env environment) error {
	variable, value := env.get("COMPRESSION")
	if value != "" && value != "gzip" && value != "none" {
		return fmt.Errorf("%s: want gzip or none, not %q", variable, value)
	}
	s.gzip = value == "gzip"
	return nil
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
			// The error leaves the value out, because it may hold a token.
			return fmt.Errorf("%s: want key=value pairs, joined by commas", variable)
		}
		s.headers[strings.TrimSpace(key)] = value
	}
	return nil
}

func (s *settings) readTLS(env environment) error {
	s.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	variable, authorityPath := env.get("CERTIFICATE")
	if authorityPath != "" {
		pool, err := readCertPool(authorityPath)
		if err != nil {
			return fmt.Errorf("%s: %w", variable, err)
		}
		s.tls.RootCAs = pool
	}

	variable, certificatePath := env.get("CLIENT_CERTIFICATE")
	_, keyPath := env.get("CLIENT_KEY")
	if certificatePath != "" || keyPath != "" {
		pair, err := tls.LoadX509KeyPair(certificatePath, keyPath)
		if err != nil {
			return fmt.Errorf("%s and its CLIENT_KEY: %w", variable, err)
		}
		s.tls.Certificates = []tls.Certificate{pair}
	}
	return nil
}

func readCertPool(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	added := pool.AppendCertsFromPEM(pem)
	if !added {
		return nil, errors.New("the file holds no PEM certificate")
	}
	return pool, nil
}
