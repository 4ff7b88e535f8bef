package fluentbit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// client is a connection to the collector.
type client struct {
	protocol   protocol
	connection net.Conn
	answers    *bufio.Scanner
}

func connect(t *testing.T, p protocol, address string) *client {
	connection, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { connection.Close() })
	return &client{protocol: p, connection: connection, answers: p.scanner(connection)}
}

// send returns the collector's answer to a message, and an error unless that accepts it.
func (c *client) send(message []byte) ([]byte, error) {
	if err := c.connection.SetDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if _, err := c.connection.Write(message); err != nil {
		return nil, err
	}
	if !c.answers.Scan() {
		return nil, fmt.Errorf("the collector did not answer: %w", cmp.Or(c.answers.Err(), io.EOF))
	}
	answer := bytes.Clone(c.answers.Bytes())
	return answer, c.protocol.checkAnswer(message, answer)
}

// proxy records what Fluent Bit sends. Fluent Bit uses several connections at once, but the proxy
// passes on one message at a time, so that a replay has the order in which the collector took them.
type proxy struct {
	mu        sync.Mutex
	collector *client
	messages  []byte
}

// startProxy listens at an address until the test ends.
func startProxy(t *testing.T, address string, collector *client) *proxy {
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	p := &proxy{collector: collector}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			serving.Go(func() { p.serve(t, connection) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	return p
}

func (p *proxy) serve(t *testing.T, connection net.Conn) {
	defer connection.Close()
	context.AfterFunc(t.Context(), func() { connection.Close() })
	messages := p.collector.protocol.scanner(connection)
	for messages.Scan() {
		answer, err := p.pass(messages.Bytes())
		if err != nil {
			t.Error(err)
			return
		}
		if _, err := connection.Write(answer); err != nil {
			return // Fluent Bit sends the message again, and the comparison shows it twice.
		}
	}
}

func (p *proxy) pass(message []byte) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.messages = append(p.messages, message...)
	return p.collector.send(message)
}

// recorded returns the messages so far, one after the other.
func (p *proxy) recorded() []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	return bytes.Clone(p.messages)
}
