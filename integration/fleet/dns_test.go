package fleet

import (
	"net"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

// serveDNS answers as a cluster's DNS does for a headless Service: with the address of every pod.
func serveDNS(t *testing.T, hosts []string) (address string) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			size, client, err := socket.ReadFrom(packet)
			if err != nil {
				return
			}
			if reply, err := answer(packet[:size], hosts); err == nil {
				_, _ = socket.WriteTo(reply, client) // The client asks again.
			}
		}
	}()
	return socket.LocalAddr().String()
}

func answer(query []byte, hosts []string) ([]byte, error) {
	var message dnsmessage.Message
	if err := message.Unpack(query); err != nil {
		return nil, err
	}
	message.Response, message.Authoritative, message.Additionals = true, true, nil
	for _, question := range message.Questions {
		if question.Type != dnsmessage.TypeA {
			continue
		}
		for _, host := range hosts {
			message.Answers = append(message.Answers, dnsmessage.Resource{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
				Body:   &dnsmessage.AResource{A: netip.MustParseAddr(host).As4()},
			})
		}
	}
	return message.Pack()
}
