package checkpoint

import (
	"context"
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// Version 1 is the format of the Collector's fileconsumer: one key, whose value is a protobuf list of files.
// That key is left as it is, so that going back to such a release repeats entries and loses none.
const version1Key = "knownFiles"

// The numbers of the fields that are read, by message.
const (
	listFiles = 1

	fileFingerprint = 1
	fileOffset      = 2
	fileAttributes  = 4
	fileType        = 8

	fingerprintFirstBytes = 1
)

// version1Attributes are the attributes that were kept with a file, as JSON.
type version1Attributes struct {
	Path  string `json:"log.file.path"`
	State string `json:"apiserver.log.state"`
}

func (s *Store) loadVersion1(ctx context.Context) error {
	encoded, err := s.client.Get(ctx, version1Key)
	if err != nil {
		return err
	}
	list, err := parseMessage(encoded)
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", version1Key, err)
	}
	for _, file := range list.bytes[listFiles] {
		c, err := fromVersion1(file)
		if err != nil {
			return fmt.Errorf("%s is damaged: %w", version1Key, err)
		}
		// A file that was still empty has no fingerprint.
		if c.valid() {
			s.Add(c)
		}
	}
	return nil
}

func fromVersion1(encoded []byte) (Checkpoint, error) {
	file, err := parseMessage(encoded)
	if err != nil {
		return Checkpoint{}, err
	}
	fingerprint, err := parseMessage(file.last(fileFingerprint))
	if err != nil {
		return Checkpoint{}, err
	}
	var attributes version1Attributes
	_ = json.Unmarshal(file.last(fileAttributes), &attributes) // A file that has not been read has none.

	c := Checkpoint{Path: attributes.Path, Head: DigestOf(fingerprint.last(fingerprintFirstBytes))}
	offset := int64(file.numbers[fileOffset])
	if string(file.last(fileType)) == ".gz" {
		// A compressed file's offset was its size once it had been read to its end, and 0 before.
		c.Compressed = true
		c.Finished = offset > 0
		c.Stamp.Size = offset
		return c, nil
	}
	c.Mark = Mark{Offset: offset, Skipped: offset > 0}
	if offset > 0 && json.Valid([]byte(attributes.State)) {
		c.Mark.State = json.RawMessage(attributes.State)
	}
	return c, nil
}

// message holds the fields of a protobuf message, by number.
type message struct {
	numbers map[protowire.Number]uint64
	bytes   map[protowire.Number][][]byte
}

func (m message) last(field protowire.Number) []byte {
	values := m.bytes[field]
	if len(values) == 0 {
		return nil
	}
	return values[len(values)-1]
}

func parseMessage(encoded []byte) (message, error) {
	m := message{numbers: map[protowire.Number]uint64{}, bytes: map[protowire.Number][][]byte{}}
	for len(encoded) > 0 {
		field, kind, length := protowire.ConsumeField(encoded)
		if length < 0 {
			return m, protowire.ParseError(length)
		}
		_, _, tagLength := protowire.ConsumeTag(encoded)
		value := encoded[tagLength:length]
		encoded = encoded[length:]

		switch kind {
		case protowire.VarintType:
			m.numbers[field], _ = protowire.ConsumeVarint(value)
		case protowire.BytesType:
			content, _ := protowire.ConsumeBytes(value)
			m.bytes[field] = append(m.bytes[field], content)
		}
	}
	return m, nil
}
