package envelope

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/tidwall/gjson"

	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
)

// maxStreamedRecord bounds what StreamExport keeps in memory.
const maxStreamedRecord = 16 << 20

// StartsExport reports whether head is the start of an export whose first record can be read.
func StartsExport(head string) bool {
	if !MayBeDocument(head) || jsontext.DeeperThan(head, 512) {
		return false
	}
	first := gjson.Get(head, "0")
	for _, key := range listKeys {
		if !first.Exists() {
			first = gjson.Get(head, key+".0")
		}
	}
	_, ok := fromElement(first)
	return ok
}

// StreamExport reads an export of any size record by record. It returns what it
// took from r and did not use: the text after the export, or from where the export broke off.
func StreamExport(r io.Reader, emit func(Line)) (unread []byte) {
	s := exportStream{tape: tape{source: r}, emit: emit}
	s.decoder = json.NewDecoder(&s.tape)
	if s.readDocument() == nil {
		s.forget()
	}
	return s.tape.kept.Bytes()
}

type exportStream struct {
	tape      tape
	decoder   *json.Decoder
	forgotten int64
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
	if err == nil {
		_, err = s.decoder.Token()
	}
	return err
}

func (s *exportStream) readMember() error {
	key, err := s.decoder.Token()
	if err != nil {
		return err
	}
	for _, listKey := range listKeys {
		if key == listKey {
			if opening, err := s.decoder.Token(); err != nil || opening != json.Delim('[') {
				return errors.New("not a list of records")
			}
			return s.readRecords()
		}
	}
	if key == "logStream" {
		return s.decoder.Decode(&s.logStream)
	}
	return s.decoder.Decode(new(json.RawMessage))
}

func (s *exportStream) readRecords() error {
	for s.decoder.More() {
		var raw json.RawMessage
		if err := s.decoder.Decode(&raw); err != nil {
			return err
		}
		line, ok := fromElement(gjson.Parse(string(raw)))
		if ok && s.logStream != "" {
			line.Origin = OfLogStream(s.logStream)
		}
		s.emit(line)
		s.forget()
	}
	_, err := s.decoder.Token()
	return err
}

// forget drops the text that has been handed on.
func (s *exportStream) forget() {
	offset := s.decoder.InputOffset()
	s.tape.kept.Next(int(offset - s.forgotten))
	s.forgotten = offset
}

// tape keeps what is read through it, so that text which fails to decode is not lost.
type tape struct {
	source io.Reader
	kept   bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error) {
	if t.kept.Len() > maxStreamedRecord {
		return 0, errors.New("record too large")
	}
	n, err := t.source.Read(p)
	t.kept.Write(p[:n])
	return n, err
}
