package web

import (
	"net"
	"net/http"
	"time"
)

const (
	connectTimeout = 20 * time.Second
	maxHeaderBytes = 1 << 20
	maxIdleConns   = 100
	// pingAfter is the silence after which an HTTP/2 connection is tested. Without the test, one
	// that died while the machine slept, or changed its network, would be reused for minutes.
	pingAfter, pingTimeout = 10 * time.Second, 5 * time.Second
)

// NewTransport returns the transport that all of Vigil's HTTP goes through, with connections
// of its own. It reaches any host, and honours the environment's proxy settings.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        90 * time.Second,
	}
}
