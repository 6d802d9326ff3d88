package web

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestNoRouteOnTheLocalNetworkNamesMacOSsPermission(t *testing.T) {
	for address, local := range map[string]bool{"192.168.1.20": true, "fe80::1": true, "203.0.113.9": false} {
		err := &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: net.ParseIP(address), Port: 80}, Err: os.NewSyscallError("connect", syscall.EHOSTUNREACH)}
		f := NetworkFault(t.Context(), "nas", err)
		assert.Equal(t, "the cause", f.Cause.String(), "there is no route to nas")
		assert.Equal(t, "the hint for "+address, strings.Contains(f.Hint.String(), "Local Network"), local)
	}
}
