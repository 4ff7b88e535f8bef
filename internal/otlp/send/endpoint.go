package send

import (
	"fmt"
	"net"
	"net/url"
	"strings"
)

const (
	protocolGRPC = "grpc"
	protocolHTTP = "http/protobuf"
	protocolJSON = "http/json"
)

const (
	// otlpGRPCPort and otlpHTTPPort are the ports that OTLP uses by default.
	otlpGRPCPort = "4317"
	otlpHTTPPort = "4318"
	httpsPort    = "443"
)

// readEndpoint sets the protocol and the URL. The endpoint is a URL or HOST:PORT.
func (s *settings) readEndpoint(env environment, endpoint, protocol string) error {
	scheme, address, hasScheme := strings.Cut(endpoint, "://")
	if !hasScheme {
		scheme = ""
		address = endpoint
	}
	target, err := url.Parse("//" + address)
	if err != nil || target.Hostname() == "" {
		return fmt.Errorf("--otlp-endpoint: want a URL or HOST:PORT, not %q", endpoint)
	}
	// The caller's protocol comes first, then a gRPC scheme, then the environment, and last a guess.
	if protocol == "" && !strings.HasPrefix(scheme, "grpc") {
		_, protocol = env.get("PROTOCOL")
	}
	if protocol == "" {
		protocol = impliedProtocol(scheme, hasScheme, target)
	}
	s.protocol, err = parseProtocol(protocol)
	if err != nil {
		return err
	}
	target.Scheme, err = httpScheme(env, scheme, target.Hostname())
	if err != nil {
		return err
	}
	target.Path = signalPath(target.Path, env.signal)
	s.url = target
	return nil
}

// impliedProtocol guesses the protocol from the endpoint alone.
func impliedProtocol(scheme string, hasScheme bool, target *url.URL) string {
	if scheme == "grpc" || scheme == "grpcs" || target.Port() == otlpGRPCPort {
		return protocolGRPC
	}
	// A gRPC endpoint is usually written with no scheme and no path.
	isBareAddress := !hasScheme && target.Path == ""
	if isBareAddress && target.Port() != otlpHTTPPort {
		return protocolGRPC
	}
	return protocolHTTP
}

func parseProtocol(name string) (string, error) {
	switch name {
	case protocolGRPC, protocolHTTP, protocolJSON:
		return name, nil
	case "http":
		return protocolHTTP, nil
	}
	return "", fmt.Errorf("OTLP protocol: want grpc, http/protobuf or http/json, not %q", name)
}

// httpScheme returns "https" if the connection is to use TLS, and "http" if it is not.
func httpScheme(env environment, scheme, host string) (string, error) {
	switch scheme {
	case "http", "grpc":
		return "http", nil
	case "https", "grpcs":
		return "https", nil
	case "":
		return impliedScheme(env, host), nil
	}
	return "", fmt.Errorf("--otlp-endpoint: want the scheme http, https, grpc or grpcs, not %q", scheme)
}

// impliedScheme leaves TLS off only when asked to, or for the local host when nothing asks for TLS.
func impliedScheme(env environment, host string) string {
	_, insecure := env.get("INSECURE")
	if strings.EqualFold(insecure, "true") {
		return "http"
	}
	_, certificate := env.get("CERTIFICATE")
	asksForTLS := insecure != "" || certificate != ""
	isLocal := host == "localhost" || net.ParseIP(host).IsLoopback()
	if isLocal && !asksForTLS {
		return "http"
	}
	return "https"
}

// signalPath adds a signal's path to the endpoint's. It first drops the path of either
// signal, so that an endpoint that was copied with one still serves both.
func signalPath(path, signal string) string {
	base := strings.TrimRight(path, "/")
	base = strings.TrimSuffix(base, "/v1/logs")
	base = strings.TrimSuffix(base, "/v1/traces")
	return base + "/v1/" + signal
}
