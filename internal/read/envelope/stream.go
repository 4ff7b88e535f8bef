package envelope

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

const (
	// maxStreamedRecord bounds what StreamExport keeps in memory.
	maxStreamedRecord = 16 << 20
	// maxExportDepth bounds the nesting of the text in which StartsExport looks for a record.
	maxExportDepth = 512
)

// StartsExport reports whether head is the start of an export whose first record can be read.
func StartsExport(head string) bool {
	if !MayBeDocument(head) || jsontext.DeeperThan(head, maxExportDepth) {
		return false
	}
	first := gjson.Get(head, "0")
	for _, key := range listKeys {
		if !first.Exists() {
			first = gjson.Get(head, key+".0")
		}
	}
	_, known := fromElement(first, "")
	return known
}

// StreamExport reads an export of any size record by record. It returns what it
// took from r and did not use: the text after the export, or from where the export broke off.
func StreamExport(r io.Reader, emit func(Line)) (unread []byte) {
	s := exportStream{input: retainingReader{source: r}, emit: emit}
	s.decoder = json.NewDecoder(&s.input)
	err := s.readDocument()
	if err == nil {
		s.discardDecoded()
	}
	return s.input.retained.Bytes()
}

type exportStream struct {
	input   retainingReader
	decoder *json.Decoder
	// discarded is the offset up to which the input is no longer retained.
	discarded int64
	// logStream is the CloudWatch stream that the export names for all its records, or "".
	logStream string
	emit      func(Line)
}

func (s *exportStream) readDocument() error {
	opening, err := s.decoder.Token()
	if err != nil {
		return err
	}
	if opening == json.Delim('[') {
		return s.readRecords()
	}
	for s.decoder.More() && err == nil {
		err = s.readMember()
	}
	if err != nil {
		return err
	}
	_, err = s.decoder.Token() // The closing brace.
	return err
}

// readMember reads a list of records or the name of their stream, and skips any other member.
func (s *exportStream) readMember() error {
	key, err := s.decoder.Token()
	if err != nil {
		return err
	}
	for _, listKey := range listKeys {
		if key == listKey {
			return s.readList()
		}
	}
	if key == "logStream" {
		return s.decoder.Decode(&s.logStream)
	}
	return s.decoder.Decode(new(json.RawMessage))
}

func (s *exportStream) readList() error {
	opening, err := s.decoder.Token()
	if err != nil || opening != json.Delim('[') {
		return errors.New("not a list of records")
	}
	return s.readRecords()
}

// readRecords reads the rest of a list whose opening bracket has been read.
func (s *exportStream) readRecords() error {
	for s.decoder.More() {
		var raw json.RawMessage
		err := s.decoder.Decode(&raw)
		if err != nil {
			return err
		}
		line, _ := fromElement(gjson.Parse(string(raw)), s.logStream)
		s.emit(line)
		s.discardDecoded()
	}
	_, err := s.decoder.Token() // The closing bracket.
	return err
}

// discardDecoded stops retaining the text that has been decoded and emitted.
func (s *exportStream) discardDecoded() {
	offset := s.decoder.InputOffset()
	s.input.retained.Next(int(offset - s.discarded))
	s.discarded = offset
}

// retainingReader keeps what is read through it, so that text which fails to decode is not lost.
type retainingReader struct {
	source   io.Reader
	retained bytes.Buffer
}

func (r *retainingReader) Read(p []byte) (int, error) {
	if r.retained.Len() > maxStreamedRecord {
		return 0, errors.New("record too large")
	}
	n, err := r.source.Read(p)
	r.retained.Write(p[:n])
	return n, err
}
