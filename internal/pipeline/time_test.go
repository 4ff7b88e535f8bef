package pipeline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/apiserverlog/apiserverlog/internal/logtest"
	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

func at(stamp string) string { return "I" + stamp + ":00.000000       1 a.go:1] x\n" }

func blockAt(stamp, date string) string {
	return "I" + stamp + ":01.000000       1 trace.go:236] Trace[1]: \"Get\" url:/x (" + date + " " + stamp[5:] + ":00.000) (total time: 1000ms):\nTrace[1]: [1s] [1s] END\n"
}

func TestYearAndZone(t *testing.T) {
	f := func(name string, settings clock.Settings, modified, log, want string, guessed bool) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "a.log")
			require.NoError(t, os.WriteFile(path, []byte(log), 0o600))
			mtime, err := time.Parse(time.DateOnly, modified)
			require.NoError(t, err)
			require.NoError(t, os.Chtimes(path, mtime, mtime))
			out := logtest.Run(t, logtest.Options{Clock: settings}, path)
			var got []string
			for _, r := range out.Records {
				got = append(got, r.Time()[:16])
			}
			assert.Equal(t, want, strings.Join(got, " "))
			assert.Equal(t, guessed, out.GuessedYear)
			for _, s := range out.SpansOfType("block") {
				assert.Contains(t, want, s.StartTimestamp().AsTime().Format("01-02T15:04"))
			}
		})
	}
	none := clock.Settings{}
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)

	f("the file's time", none, "2019-11-04", at("1103 12:00"), "2019-11-03T12:00", true)
	f("a file saved in January", none, "2020-01-02", at("1231 23:59")+at("0101 00:01"), "2019-12-31T23:59 2020-01-01T00:01", true)
	f("a later block", none, "2026-06-01", at("1103 12:00")+blockAt("1103 12:01", "03-Nov-2019"), "2019-11-03T12:00 2019-11-03T12:01", false)
	f("a block after New Year", none, "2026-06-01", at("1231 23:59")+blockAt("0101 00:01", "01-Jan-2020"), "2019-12-31T23:59 2020-01-01T00:01", false)
	f("a block before New Year", none, "2026-06-01", blockAt("1231 23:58", "31-Dec-2019")+at("0101 00:01"), "2019-12-31T23:58 2020-01-01T00:01", false)
	f("out of order at New Year", none, "2020-01-02", at("0101 00:00")+at("1231 23:59")+at("0101 00:01"),
		"2020-01-01T00:00 2019-12-31T23:59 2020-01-01T00:01", true)
	f("a long silence", none, "2021-09-01", at("0105 00:00")+at("0820 00:00"), "2021-01-05T00:00 2021-08-20T00:00", true)
	f("two logs joined", none, "2026-06-01", blockAt("0407 00:00", "07-Apr-2026")+blockAt("1103 12:01", "03-Nov-2019")+at("1103 12:02"),
		"2026-04-07T00:00 2019-11-03T12:01 2019-11-03T12:02", false)
	f("29 February", none, "2026-06-01", at("0228 23:59")+at("0229 00:00")+at("0301 00:00"),
		"2024-02-28T23:59 2024-02-29T00:00 2024-03-01T00:00", true)
	f("29 February in a year set without one", clock.Settings{Year: 2023}, "2026-06-01", at("0229 00:00"), "2020-02-29T00:00", false)
	f("the year set, across New Year", clock.Settings{Year: 2015}, "2026-06-01", at("1231 23:59")+at("0101 00:01"), "2015-12-31T23:59 2016-01-01T00:01", false)
	f("the year set beats a wrapper", clock.Settings{Year: 2015}, "2026-06-01", "2024-09-10T19:22:00.1Z stderr F "+at("0910 19:22"), "2015-09-10T19:22", false)
	f("CRI at -04:00 around UTC", none, "2026-06-01", "2024-12-31T22:22:00.1-04:00 stderr F "+at("0101 02:22"), "2025-01-01T02:22", false)
	f("a local clock in a UTC wrapper", none, "2026-06-01", "2024-12-31T20:00:00.1Z stderr F "+at("0101 01:30"), "2024-12-31T20:00", false)
	f("a wrapper that came late shows no zone", none, "2026-06-01", "2024-09-10T19:30:00.1Z stderr F "+at("0910 19:22"), "2024-09-10T19:22", false)
	f("nor one that came half an hour late", none, "2026-06-01", "2024-09-10T19:52:00.1Z stderr F "+at("0910 19:22"), "2024-09-10T19:22", false)
	dumped := "2024-09-10T04:00:00.1Z stderr F "
	f("a log wrapped long after", none, "2026-06-01", dumped+at("0910 00:50")+dumped+at("0910 01:00")+dumped+at("0910 02:00")+dumped+at("0910 03:40"),
		"2024-09-10T00:50 2024-09-10T01:00 2024-09-10T02:00 2024-09-10T03:40", false)
	f("a zone that shows after the year", none, "2026-06-01", blockAt("0407 06:00", "07-Apr-2022")+`time="2022-04-07T06:01:00+05:30" level=info msg=x`+"\n",
		"2022-04-07T00:30 2022-04-07T00:31", false)
	f("k3s on a terminal", none, "2026-06-01", at("0601 07:50")+"INFO[2020-06-01T07:51:24.8+02:00] x\n", "2020-06-01T05:50 2020-06-01T05:51", false)
	f("the zone set", clock.Settings{Zone: berlin}, "2026-06-01", at("0101 12:00")+blockAt("0501 12:00", "01-May-2024"), "2024-01-01T11:00 2024-05-01T10:00", false)
	f("the hour that repeats", clock.Settings{Zone: berlin, Year: 2024}, "2026-06-01", at("1027 01:59")+at("1027 02:10")+at("1027 02:30")+at("1027 02:55")+at("1027 02:05"),
		"2024-10-26T23:59 2024-10-27T00:10 2024-10-27T00:30 2024-10-27T00:55 2024-10-27T01:05", false)
	f("the etcd client's offset", none, "2026-06-01", at("0407 06:00")+`{"level":"warn","ts":"2022-04-07T06:01:00.1+0530","msg":"x"}`+"\n",
		"2022-04-07T00:30 2022-04-07T00:31", false)
	f("a local block in a JSON line", none, "2026-06-01",
		`{"ts":1649291461000,"msg":"Trace[1]: \"Get\" (07-Apr-2022 06:01:00.000) (total time: 1000ms):\nTrace[1]: [1s] [1s] END","v":0}`, "2022-04-07T00:31", false)
}

func TestYearCarriesAcrossBatches(t *testing.T) {
	log := strings.Repeat(at("1231 23:59"), 3000) + strings.Repeat(at("0101 00:01"), 3000)
	out := logtest.Run(t, logtest.Options{Stdin: strings.NewReader(log), Clock: clock.Settings{Year: 2015}})
	assert.Equal(t, "2015-12-31T23:59:00Z", out.Records[2999].Time())
	assert.Equal(t, "2016-01-01T00:01:00Z", out.Records[5999].Time())
}

func TestIDsDoNotDependOnYearOrZone(t *testing.T) {
	ids := func(settings clock.Settings) (ids []string) {
		for _, name := range []string{"v1.17.2-text-v3", "v1.34.3-tz"} {
			for _, s := range logtest.Run(t, logtest.Options{Clock: settings}, logtest.Testdata("recorded/"+name+".log")).Spans {
				ids = append(ids, s.TraceID().String()+s.SpanID().String())
			}
		}
		return ids
	}
	assert.Equal(t, ids(clock.Settings{}), ids(clock.Settings{Year: 2001, Zone: time.FixedZone("", 5*3600+45*60)}))
}
