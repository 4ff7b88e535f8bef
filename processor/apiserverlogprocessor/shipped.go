package apiserverlogprocessor

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// budget is what a batch may still unfold into. A small body can hold a great many entries.
type budget struct{ entries, inflatedBytes int }

// spend takes the most entries that a text can hold, each of which gets a copy of its record's attributes.
func (b *budget) spend(text string, attributes int) bool {
	more := strings.Count(text, "\n")
	if len(text) > 1024 { // It may be flattened, or an export.
		more = max(more, strings.Count(text, "] ")+strings.Count(text, "{")/4)
	}
	if more *= 1 + attributes/16; more > 1 {
		if more > b.entries {
			return false
		}
		b.entries -= more
	}
	return true
}

// shipped is what a record from another shipper holds.
type shipped struct {
	text       string
	hasText    bool
	compressed bool
	// reached is set on a record that passes on unparsed because of a limit.
	reached limit.Name
	// fragment: the shipper passed on a container runtime's P mark.
	fragment bool
	// identity is a hash of the record's attributes that name its source.
	identity uint64
}

func readShipped(r plog.LogRecord, left *budget) shipped {
	var s shipped
	attributes := r.Attributes().Len()
	s.readLabels(r.Attributes())
	switch body := r.Body(); body.Type() {
	case pcommon.ValueTypeStr:
		s.text, s.hasText = body.Str(), true
	case pcommon.ValueTypeBytes:
		s.readBytes(body.Bytes().AsRaw(), left)
	case pcommon.ValueTypeMap:
		if attributes += body.Map().Len(); body.Map().Len() > limit.Pairs {
			s.reached = limit.PairCount
		} else if _, s.text, s.hasText = textIn(body.Map()); s.hasText {
			s.readLabels(body.Map())
		} else {
			s.text, s.hasText = body.AsString(), true // A JSON line that the shipper has decoded.
		}
	case pcommon.ValueTypeEmpty: // fluent_forward makes attributes of all keys but log and message.
		_, s.text, s.hasText = textIn(r.Attributes())
	}
	if !left.spend(s.text, attributes) {
		s.hasText, s.reached = false, limit.BatchSize
	}
	if s.fragment {
		// Shippers that join fragments leave the mark on. The container operator always
		// joins, and a joined line has a length at which neither CRI-O nor containerd cuts.
		_, joined := r.Attributes().Get("log.iostream")
		s.fragment = !joined && (len(s.text) <= 8<<10 || len(s.text) == 16<<10)
	}
	return s
}

func (s *shipped) readBytes(raw []byte, left *budget) {
	if !bytes.HasPrefix(raw, []byte{0x1f, 0x8b}) {
		s.text, s.hasText = string(raw), true
		return
	}
	reader, err := gzip.NewReader(bytes.NewReader(raw))
	if err != nil {
		return
	}
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(reader, int64(left.inflatedBytes)+1))
	if left.inflatedBytes -= int(n); left.inflatedBytes < 0 {
		s.reached, left.inflatedBytes = limit.BatchSize, 0
	} else if err == nil {
		s.text, s.hasText, s.compressed = text.String(), true, true
	}
}

// textIn finds the log line among the keys of a map.
func textIn(m pcommon.Map) (key, text string, ok bool) {
	if _, hasTime := m.Get("ts"); hasTime && describe.TextOf(m, "msg") != "" && describe.TextOf(m, "log") == "" {
		return "", "", false // A decoded JSON entry, of which "message" is a pair.
	}
	for _, key := range [...]string{"log", "message", "MESSAGE"} {
		switch value, ok := m.Get(key); {
		case ok && value.Type() == pcommon.ValueTypeStr:
			return key, value.Str(), true
		case ok && value.Type() == pcommon.ValueTypeBytes:
			return key, string(value.Bytes().AsRaw()), true
		}
	}
	return "", "", false
}

func (s *shipped) readLabels(m pcommon.Map) {
	for key, value := range m.All() {
		switch {
		case key == "_p" || key == "logtag":
			s.fragment = value.Str() == "P"
		case key == "partial_last" || key == "CONTAINER_PARTIAL_LAST": // Docker's drivers
			s.fragment = value.AsString() == "false"
		case namesSource(key):
			s.identity += hashAttribute(key, value)
		}
	}
}

// sourceWords end the keys under which shippers say where a line is from, before any "name" or "id".
// Other keys, such as an offset or a cursor, can differ between the lines of one entry.
var sourceWords = [...]string{
	"path", "file", "stream", "tag", "host", "node", "pod", "container", "kubernetes", "namespace",
	"unit", "identifier", "pid", "source", "cluster", "instance", "service", "server",
}

func namesSource(key string) bool {
	switch key {
	case "time", attr.Original:
		return false
	case "log.iostream", attr.FilePath, "log.file.name":
		return true
	}
	key = strings.TrimSuffix(strings.ToLower(key), "_resolved")
	for _, suffix := range [...]string{"", "name", "uid", "id"} {
		stem := strings.TrimRight(strings.TrimSuffix(key, suffix), "._-")
		stem = strings.TrimPrefix(stem[strings.LastIndexAny(stem, "._-")+1:], "log")
		if slices.Contains(sourceWords[:], stem) && !strings.HasPrefix(key, "code") && !strings.HasPrefix(key, "url") {
			return true
		}
	}
	return false
}

var hashSeed = maphash.MakeSeed()

// hashResource and the hashes of attributes are added up, so their order does not matter.
func hashResource(m pcommon.Map) (hash uint64) {
	for key, value := range m.All() {
		hash += hashAttribute(key, value)
	}
	return hash
}

func hashAttribute(key string, value pcommon.Value) uint64 {
	return maphash.Comparable(hashSeed, [2]string{key, value.AsString()})
}

// originOf reads which program wrote a record's line from what its shipper added.
func originOf(c carrier) envelope.Origin {
	maps := []pcommon.Map{c.resource.Resource().Attributes(), c.record.Attributes()}
	if body := c.record.Body(); body.Type() == pcommon.ValueTypeMap {
		maps = append(maps, body.Map())
	}
	for _, m := range maps {
		if pod, ok := m.Get("kubernetes"); ok && pod.Type() == pcommon.ValueTypeMap {
			maps = append(maps, pod.Map())
		}
	}
	find := func(keys ...string) (text string) {
		for _, key := range keys {
			for _, m := range maps {
				text = cmp.Or(text, describe.TextOf(m, key))
			}
		}
		return text
	}
	if container := find(attr.ContainerName, "container_name", "CONTAINER_NAME"); container != "" {
		return envelope.InContainer(find(attr.PodNamespace, "namespace_name"), find(attr.PodName, "pod_name"), container)
	}
	if unit := find("SYSLOG_IDENTIFIER", "_SYSTEMD_UNIT"); unit != "" {
		return envelope.Origin{Service: envelope.ServiceOfUnit(unit), Host: find("_HOSTNAME")}
	}
	if stream := find("logStreamName", "cloudwatch.log.stream"); stream != "" {
		return envelope.OfLogStream(stream)
	}
	return envelope.FromPath(find(attr.FilePath, "path", "log.file.name"))
}

// stampOf returns the time that a shipper took from a line's wrapper, or put on it itself.
func stampOf(r plog.LogRecord, now time.Time) clock.Stamp {
	attributes := r.Attributes()
	if _, fromContainerOperator := attributes.Get("log.iostream"); fromContainerOperator {
		return clock.Stamp{UnixNano: int64(r.Timestamp())}
	}
	if stamp := describe.TextOf(attributes, "time"); stamp != "" {
		if at := envelope.ParseTime(stamp); at != 0 {
			return clock.Stamp{UnixNano: at}
		}
	}
	if stamp := describe.TextOf(attributes, "__REALTIME_TIMESTAMP"); stamp != "" {
		if micros, err := strconv.ParseInt(stamp, 10, 64); err == nil && clock.Plausible(time.UnixMicro(micros)) {
			return clock.Stamp{UnixNano: micros * 1e3}
		}
	}
	if stamp, ok := attributes.Get("timestamp"); ok && clock.Plausible(time.UnixMilli(stamp.Int())) { // CloudWatch
		return clock.Stamp{UnixNano: stamp.Int() * 1e6}
	}
	// A time close to the present may be only that at which the shipper read an old line.
	return clock.Stamp{UnixNano: int64(r.Timestamp()), Weak: now.Sub(r.Timestamp().AsTime()).Abs() < time.Hour}
}
