package source_test

import (
	"net"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
)

// nameServer answers on loopback. It knows no name without records, and fails on broken.test.
type nameServer struct {
	address string
	mu      sync.Mutex
	records map[dnsmessage.Question][]dnsmessage.ResourceBody
}

func newNameServer(t *testing.T) *nameServer {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	assert.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	s := &nameServer{address: conn.LocalAddr().String(), records: map[dnsmessage.Question][]dnsmessage.ResourceBody{}}
	go func() {
		packet := make([]byte, 1500)
		for {
			size, from, err := conn.ReadFrom(packet)
			var query dnsmessage.Message
			if err != nil || query.Unpack(packet[:size]) != nil {
				return
			}
			answer, _ := s.answer(query).Pack()
			_, _ = conn.WriteTo(answer, from)
		}
	}()
	return s
}

func (s *nameServer) set(name string, kind dnsmessage.Type, records ...dnsmessage.ResourceBody) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records[dnsmessage.Question{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}] = records
}

func (s *nameServer) answer(query dnsmessage.Message) *dnsmessage.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := query.Questions[0]
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true}, Questions: query.Questions}
	for _, body := range s.records[asked] {
		reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: asked.Name, Class: asked.Class}, Body: body})
	}
	if asked.Name.String() == "broken.test." {
		reply.RCode = dnsmessage.RCodeServerFailure
	} else if reply.Answers == nil {
		reply.RCode = dnsmessage.RCodeNameError
	}
	return reply
}

func ipv4(last byte) *dnsmessage.AResource { return &dnsmessage.AResource{A: [4]byte{192, 0, 2, last}} }

func TestEachTypeOfDNSRecord(t *testing.T) {
	server, target := newNameServer(t), dnsmessage.MustNewName("Host.test.")
	server.set("a.test.", dnsmessage.TypeA, ipv4(2), ipv4(1))
	server.set("xn--fsq.test.", dnsmessage.TypeA, ipv4(3))
	server.set("a.test.", dnsmessage.TypeAAAA, &dnsmessage.AAAAResource{AAAA: [16]byte{0x20, 1, 0xd, 0xb8, 15: 1}})
	server.set("www.test.", dnsmessage.TypeCNAME, &dnsmessage.CNAMEResource{CNAME: target})
	server.set("a.test.", dnsmessage.TypeMX, &dnsmessage.MXResource{Pref: 10, MX: target})
	server.set("a.test.", dnsmessage.TypeNS, &dnsmessage.NSResource{NS: target})
	server.set("1.2.0.192.in-addr.arpa.", dnsmessage.TypePTR, &dnsmessage.PTRResource{PTR: target})
	server.set("_sip._tcp.test.", dnsmessage.TypeSRV, &dnsmessage.SRVResource{Priority: 1, Weight: 2, Port: 5060, Target: target})
	server.set("a.test.", dnsmessage.TypeTXT, &dnsmessage.TXTResource{TXT: []string{"v=spf1 ", "-all"}})
	for keys, want := range map[string]string{
		`name = "A.test"`:                       "192.0.2.1, 192.0.2.2",
		`name = "例.test."`:                      "192.0.2.3",
		`name = "a.test"; type = "AAAA"`:        "2001:db8::1",
		`name = "www.test"; type = "CNAME"`:     "host.test",
		`name = "a.test"; type = "MX"`:          "10 host.test",
		`name = "a.test"; type = "NS"`:          "host.test",
		`name = "192.0.2.1"; type = "PTR"`:      "host.test",
		`name = "_sip._tcp.test"; type = "SRV"`: "1 2 5060 host.test",
		`name = "a.test"; type = "TXT"`:         "v=spf1 -all",
	} {
		watch(t, `kind = "dns"; server = %q; %s`, server.address, keys).look().has("s.items", want)
	}
	watch(t, `kind = "dns"; server = %q; name = "a.test"; type = "CNAME"`, server.address).look().fails("a.test has no CNAME record")
}

func TestADNSRecordThatChangesOrGoes(t *testing.T) {
	server := newNameServer(t)
	w := watch(t, `kind = "dns"; server = %q; name = "a.test"`, server.address)
	see := func(records ...dnsmessage.ResourceBody) reading {
		server.set("a.test.", dnsmessage.TypeA, records...)
		return w.look()
	}
	see(ipv4(1), ipv4(2)).handle()
	see(ipv4(2), ipv4(1)).has("s.changed", "false")
	see(ipv4(3), ipv4(1)).has("[s.changed, s.new[0], s.previous.items[1]]", "true, 192.0.2.3, 192.0.2.2")
	see().fails("a.test has no A record")

	r := watch(t, `kind = "dns"; server = %q; name = "broken.test"`, server.address).look().fails("no usable answer for broken.test")
	equal(t, "retryable", fault.Of(r.Err).Retryable, true)
}
