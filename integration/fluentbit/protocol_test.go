package fluentbit

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
)

// maxMessageBytes is far more than one of Fluent Bit's chunks.
const maxMessageBytes = 64 << 20

// protocol is a way to send logs over TCP, in which each message gets one answer.
type protocol struct {
	// port is the well-known one.
	port string
	// split finds the end of a message or an answer.
	split bufio.SplitFunc
	// checkAnswer returns an error unless the answer accepts the whole message.
	checkAnswer func(message, answer []byte) error
}

var (
	forward  = protocol{port: "24224", split: splitMessagePack, checkAnswer: checkAck}
	otlpHTTP = protocol{port: "4318", split: splitHTTP, checkAnswer: checkExportResponse}
)

func (p protocol) scanner(stream io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, maxMessageBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		size, message, err := p.split(data, atEOF)
		if err == nil && atEOF && size == 0 && len(data) > 0 {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return size, message, err
	})
	return scanner
}

func splitMessagePack(data []byte, _ bool) (int, []byte, error) {
	rest, err := msgp.Skip(data)
	if errors.Is(err, msgp.ErrShortBytes) {
		return 0, nil, nil
	}
	if err != nil {
		return 0, nil, err
	}
	size := len(data) - len(rest)
	return size, data[:size], nil
}

// checkAck expects {"ack": ID} in answer to [tag, entries, {"chunk": ID}].
func checkAck(message, answer []byte) error {
	_, rest, err := msgp.ReadArrayHeaderBytes(message)
	if err != nil {
		return err
	}
	for range 2 {
		rest, err = msgp.Skip(rest)
		if err != nil {
			return err
		}
	}
	chunk, _, err := msgp.ReadStringBytes(msgp.Locate("chunk", rest))
	if err != nil {
		return fmt.Errorf("the message asks for no ack: %w", err)
	}
	ack, _, err := msgp.ReadStringBytes(msgp.Locate("ack", answer))
	if err != nil || ack != chunk {
		return fmt.Errorf("the answer to chunk %s is %q", chunk, answer)
	}
	return nil
}

// splitHTTP needs a Content-Length, which both Fluent Bit and the collector send.
func splitHTTP(data []byte, _ bool) (int, []byte, error) {
	_, body, found := bytes.Cut(data, []byte("\r\n\r\n"))
	if !found {
		return 0, nil, nil
	}
	_, afterFirstLine, _ := bytes.Cut(data, []byte("\r\n"))
	header, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(afterFirstLine))).ReadMIMEHeader()
	if err != nil {
		return 0, nil, err
	}
	length, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil {
		return 0, nil, fmt.Errorf("bad Content-Length: %w", err)
	}
	if len(body) < length {
		return 0, nil, nil
	}
	size := len(data) - len(body) + length
	return size, data[:size], nil
}

func checkExportResponse(_, answer []byte) error {
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(answer)), nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer is %s: %q", response.Status, body)
	}
	export := plogotlp.NewExportResponse()
	if err := export.UnmarshalProto(body); err != nil {
		return err
	}
	if rejected := export.PartialSuccess().RejectedLogRecords(); rejected > 0 {
		return fmt.Errorf("%d records were rejected: %s", rejected, export.PartialSuccess().ErrorMessage())
	}
	return nil
}

func TestOnlyTheChunksOwnAckIsAccepted(t *testing.T) {
	message := msgp.AppendArrayHeader(nil, 3)
	message = msgp.AppendString(message, "tag")
	message = msgp.AppendArrayHeader(message, 0)
	message = msgp.AppendMapStrStr(message, map[string]string{"chunk": "a"})
	require.NoError(t, checkAck(message, msgp.AppendMapStrStr(nil, map[string]string{"ack": "a"})))
	require.Error(t, checkAck(message, msgp.AppendMapStrStr(nil, map[string]string{"ack": "b"})))
	require.Error(t, checkAck(message, msgp.AppendMapStrStr(nil, nil)))
}

func TestOnlyAFullSuccessIsAccepted(t *testing.T) {
	check := func(status string, rejected int64) error {
		export := plogotlp.NewExportResponse()
		export.PartialSuccess().SetRejectedLogRecords(rejected)
		body, err := export.MarshalProto()
		require.NoError(t, err)
		return checkExportResponse(nil, fmt.Appendf(nil, "HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body))
	}
	require.NoError(t, check("200 OK", 0))
	require.ErrorContains(t, check("200 OK", 2), "2 records were rejected")
	require.ErrorContains(t, check("503 Service Unavailable", 0), "503")
}
