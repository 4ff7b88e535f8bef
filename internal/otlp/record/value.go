package record

import (
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
	"github.com/apiserverlog/apiserverlog/internal/format/jsontext"
	"github.com/apiserverlog/apiserverlog/internal/format/klog"
	"github.com/apiserverlog/apiserverlog/internal/limit"
)

// keyCache spares an allocation for each pair: a program logs few distinct keys.
type keyCache map[string]string

func (c *keyCache) join(prefix, key string) string {
	if joined, ok := (*c)[key]; ok {
		return joined
	}
	joined := prefix + key
	if *c == nil || len(*c) >= 1024 {
		*c = keyCache{}
	}
	if len(key) <= 128 {
		(*c)[joined[len(prefix):]] = joined
	}
	return joined
}

func (p *Parser) putPairs(keys *keyCache, prefix string, pairs klog.Pairs) {
	for i := range pairs {
		pair := &pairs[i]
		if pair.JSON {
			p.putJSON(p.attrs.PutEmpty(keys.join(prefix, pair.Key)), pair.Value)
			continue
		}
		p.attrs.PutStr(keys.join(prefix, pair.Key), pair.Value)
		if pair.TooDeep {
			p.reach(limit.JSONShape)
		}
	}
}

// putJSON stores valid JSON as a typed value, or past a limit as its text.
func (p *Parser) putJSON(to pcommon.Value, text string) {
	if jsontext.TooDeep(text) || !setJSON(to, gjson.Parse(text), &p.jsonBudget) {
		to.SetStr(text)
		p.reach(limit.JSONShape)
	}
}

// setJSON spends one of budget on each value.
func setJSON(to pcommon.Value, value gjson.Result, budget *int) (fits bool) {
	*budget--
	fits = *budget >= 0
	switch {
	case value.Type == gjson.String:
		to.SetStr(value.Str)
	case value.Type == gjson.Number:
		setNumber(to, value)
	case value.IsBool():
		to.SetBool(value.Bool())
	case value.IsArray():
		elements := to.SetEmptySlice()
		value.ForEach(func(_, element gjson.Result) bool {
			fits = setJSON(elements.AppendEmpty(), element, budget)
			return fits
		})
	case value.IsObject():
		members := to.SetEmptyMap()
		value.ForEach(func(key, member gjson.Result) bool {
			fits = members.Len() < limit.Pairs && setJSON(members.PutEmpty(key.Str), member, budget)
			return fits
		})
	}
	return fits
}

// setNumber keeps as text what neither an int64 nor a double can hold.
func setNumber(to pcommon.Value, value gjson.Result) {
	if !strings.ContainsAny(value.Raw, ".eE") {
		if n, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
			to.SetInt(n)
			return
		}
	} else if !math.IsInf(value.Num, 0) {
		to.SetDouble(value.Num)
		return
	}
	to.SetStr(value.Raw)
}

func putAttribute(to pcommon.Map, a *event.Attribute) {
	switch a.Kind {
	case event.Text:
		to.PutStr(a.Key, a.Text)
	case event.Int:
		to.PutInt(a.Key, a.Int)
	case event.Float:
		to.PutDouble(a.Key, a.Float)
	case event.List:
		list := to.PutEmptySlice(a.Key)
		list.EnsureCapacity(len(a.List))
		for _, item := range a.List {
			list.AppendEmpty().SetStr(item)
		}
	}
}
