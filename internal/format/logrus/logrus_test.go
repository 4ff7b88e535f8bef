package logrus

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/format/klog"
)

func TestParse(t *testing.T) {
	f := func(text string, onTerminal bool, want Line) {
		t.Helper()
		line, ok := Parse(text, nil)
		require.True(t, ok, text)
		assert.Equal(t, want, line)
		assert.Equal(t, onTerminal, IsOnTerminal(text), text)

		stamp, ok := Stamp(text)
		assert.True(t, ok, text)
		assert.Equal(t, want.Stamp, stamp)
	}
	f(`time="2026-04-07T00:52:12Z" level=info msg="say \"hi\"" component=etcd tries=2`, false, Line{
		Stamp:   "2026-04-07T00:52:12Z",
		Level:   "info",
		Message: `say "hi"`,
		Pairs:   klog.Pairs{{Key: "component", Value: "etcd"}, {Key: "tries", Value: "2", JSON: true}},
	})
	f(`time="2026-04-07 00:52:12" level=warning msg=stopping`, false,
		Line{Stamp: "2026-04-07 00:52:12", Level: "warning", Message: "stopping", Pairs: klog.Pairs{}})
	f(`INFO[2026-04-07T00:52:12Z] Starting k3s      `, true,
		Line{Stamp: "2026-04-07T00:52:12Z", Level: "INFO", Message: "Starting k3s"})
	f(`ERRO[0012] failed  tries=2`, true,
		Line{Stamp: "0012", Level: "ERRO", Message: "failed  tries=2"})
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		``,
		`time="2026-04-07T00:52:12Z" level=info`,
		`time="2026-04-07T00:52:12Z" level="" msg=text`,
		`time="2026-04-07T00:52:12Z" msg=text level=info`,
		`time="2026-04-07T00:52:12Z" level=info msg="cut short`,
		`INFO[`,
		`INFO[main] text`,
		`INFO[0012 text`,
		`NOTE[0012] text`,
	} {
		_, ok := Parse(text, nil)
		assert.False(t, ok, text)
		assert.False(t, IsOnTerminal(text), text)
	}
	_, ok := Stamp("plain text")
	assert.False(t, ok)
}

func FuzzParse(f *testing.F) {
	f.Add(`time="2026-04-07T00:52:12Z" level=info msg="say \"hi\"" tries=2`)
	f.Add(`time="2026-04-07T00:52:12Z" level=info msg="cut short`)
	f.Add(`ERRO[0012] failed  tries=2`)
	f.Fuzz(func(t *testing.T, text string) {
		stamp, hasStamp := Stamp(text)
		line, ok := Parse(text, nil)
		if !ok {
			require.False(t, IsOnTerminal(text))
			return
		}
		require.NotEmpty(t, line.Level)
		require.True(t, hasStamp)
		require.Equal(t, line.Stamp, stamp)
	})
}
