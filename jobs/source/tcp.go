package source

import (
	"context"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/web"
)

type tcpConfig struct {
	Address string `toml:"address" rule:"required" example:"\"host:port\"" doc:"The host and port to connect to. ${NAME} comes from the environment."`
}

func tcpKind() kind {
	return kind{name: "tcp", config: tcpConfig{}, fields: []field{elapsedField}, portable: true}
}

// access has a proposal warn, since no guard stands between the probe and the local network.
func (c tcpConfig) access() Access {
	return Access{
		Reads:   message.New("reading.connects", "address", post.Inline(c.Address)),
		Harmful: true, Secrets: secret.References(c.Address), subject: []string{c.Address},
	}
}

func (c tcpConfig) check(complain complaint) {
	if len(secret.References(c.Address)) == 0 && !isHostAndPort(c.Address) {
		complain("address", `address must be a host and a port: write it as "db.example.com:5432" or "[::1]:22"`)
	}
}

func isHostAndPort(address string) bool {
	host, port, err := net.SplitHostPort(strings.TrimSpace(address))
	number, notNumber := strconv.ParseUint(port, 10, 16)
	return err == nil && notNumber == nil && host != "" && !strings.ContainsFunc(host, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) && number > 0
}

// read connects, and hangs up without sending anything.
func (c tcpConfig) read(ctx context.Context, r request) (Look, error) {
	address, err := r.Env.Expand(c.Address)
	if err != nil {
		return Look{}, err
	}
	if !isHostAndPort(address) {
		return Look{}, message.Error("reading.notHostAndPort", "address", c.Address)
	}
	began := time.Now()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimSpace(address))
	look := Look{Elapsed: time.Since(began)}
	if err != nil {
		return look, web.NetworkFault(ctx, address, err)
	}
	_ = conn.Close() // The port is open whatever comes of this.
	return look, nil
}
