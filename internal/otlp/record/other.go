package record

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/apiserverlog/apiserverlog/internal/format"
	"github.com/apiserverlog/apiserverlog/internal/format/apiurl"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/format/logrus"
	"github.com/apiserverlog/apiserverlog/internal/format/rusttracing"
	"github.com/apiserverlog/apiserverlog/internal/limit"
	"github.com/apiserverlog/apiserverlog/internal/otlp/attr"
	"github.com/apiserverlog/apiserverlog/internal/otlp/describe"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
	"github.com/apiserverlog/apiserverlog/internal/request"
)

// parseJSON reads an audit event, or a line of klog's JSON format or of zap.
func (p *Parser) parseJSON(text string) (form format.Form, original string) {
	object, ok := jsontext.Object(strings.TrimSuffix(text, ",")) // A line out of an array has a comma.
	if !ok {
		if jsontext.TooDeep(text) {
			p.reach(limit.JSONShape)
		}
		return format.FormUnknown, text
	}
	if request.IsAudit(text) && p.audit.Parse(object) {
		p.putAudit()
		if !p.KeepAuditObjects && len(p.audit.Objects) > 0 {
			text = p.dropObjects(object, text)
		}
		return format.FormAudit, text
	}
	line, err := klog.ParseJSON(object, p.pairs[:0])
	if err != nil {
		if errors.Is(err, klog.ErrTooManyPairs) {
			p.reach(limit.PairCount)
		}
		return format.FormUnknown, text
	}
	p.pairs = line.Pairs
	p.setDate(line.Date)
	p.setLevel(line.Level)
	var from place
	if from.file, from.line, ok = klog.SplitCaller(line.Caller); !ok && line.Caller != "" {
		line.Pairs = append(line.Pairs, klog.Pair{Key: "caller", Value: line.Caller})
	}
	return p.putMessage(format.FormJSON, line.Message, line.Pairs, from), text
}

// dropObjects also removes the copies of an audit event's objects that a shipper has made.
func (p *Parser) dropObjects(event gjson.Result, text string) (original string) {
	for _, object := range p.audit.Objects {
		p.attrs.Remove(object.Key)
	}
	shipped, hasOriginal := p.attrs.Get(attr.Original)
	if hasOriginal || p.KeepOriginal {
		text = request.WithoutObjects(event)
	}
	if hasOriginal {
		shipped.SetStr(text)
	}
	return text
}

func (p *Parser) setDate(date clock.Date) {
	p.record.SetTimestamp(pcommon.NewTimestampFromTime(date.Time))
	p.clock.Learn(date)
}

// parseOther reads the formats that are found beside the apiserver's own.
func (p *Parser) parseOther(text string) format.Form {
	if p.audit.ParseLegacy(text) {
		p.putAudit()
		return format.FormAudit
	}
	if line, ok := rusttracing.Parse(text); ok {
		p.putRustLine(&line)
		return format.FormOther
	}
	if _, isBanner := envelope.FromBanner(text); isBanner || p.parseLogrus(text) || p.parseLogrusOnTerminal(text) {
		return format.FormOther
	}
	if date, ok := format.FullDate(text); ok {
		p.clock.Learn(date)
	}
	return format.FormUnknown
}

// parseLogrus reads k3s's own `time="..." level=info msg="..."`.
func (p *Parser) parseLogrus(text string) bool {
	if !strings.HasPrefix(text, `time="`) {
		return false
	}
	pairs, err := klog.ParsePairs(text, p.pairs[:0])
	if err != nil || len(pairs) < 3 || pairs[1].Key != "level" || pairs[1].Value == "" || pairs[2].Key != "msg" {
		return false
	}
	p.setLogrusTime(text, pairs[0].Value)
	p.setLevel(pairs[1].Value)
	p.record.Body().SetStr(pairs[2].Value)
	p.putPairs(&p.pairKeys, attr.PairPrefix, pairs[3:])
	return true
}

// parseLogrusOnTerminal reads what k3s prints when it is run by hand. Nothing sets its pairs apart from its message.
func (p *Parser) parseLogrusOnTerminal(text string) bool {
	line, ok := logrus.Parse(text, nil)
	stamp, message := line.Stamp, line.Message
	if !ok {
		return false
	}
	p.setLogrusTime(text, stamp)
	p.setSeverity(text[0])
	p.record.Body().SetStr(message)
	return true
}

// setLogrusTime keeps a stamp that is no date as a pair.
func (p *Parser) setLogrusTime(text, stamp string) {
	if date, ok := format.FullDate(text); ok {
		p.setDate(date)
	} else {
		p.attrs.PutStr(attr.PairPrefix+"time", stamp)
	}
}

func (p *Parser) putRustLine(line *rusttracing.Line) {
	if line.Wall.Exists() {
		p.record.SetTimestamp(pcommon.Timestamp(p.clock.Time(line.Wall, p.wrapper)))
		p.Stats.GuessedYear = p.Stats.GuessedYear || p.clock.YearIsGuessed()
	} else if !line.Time.IsZero() {
		p.setDate(clock.Date{Time: line.Time})
	}
	p.setLevel(line.Level)
	p.record.Body().SetStr(line.Message)
	p.attrs.PutStr("tracing.target", line.Target)
	describe.Text(p.attrs, "tracing.spans", strings.Join(line.Spans, ":"))
	p.putPairs(&keyCache{}, "tracing.", line.Fields)

	url := line.Fields.Get("http.url")
	describe.Text(p.attrs, attr.URLFull, url)
	if _, located, ok := strings.Cut(url, "://"); ok {
		slash := strings.IndexByte(located+"/", '/')
		host, port := apiurl.SplitAddress(located[:slash])
		describe.Text(p.attrs, attr.ServerAddress, host)
		if port != 0 {
			p.attrs.PutInt(attr.ServerPort, int64(port))
		}
		url = located[slash:]
	}
	target := apiurl.Parse(url)
	describe.Target(p.attrs, &target, "")
	describe.Text(p.attrs, attr.Method, line.Fields.Get("http.method"))
}
