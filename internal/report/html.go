package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"time"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/page.js
	pageJS string
)

type pageTrace struct {
	Trace
	Entries        []pageEntry `json:"entries"`
	EntriesLeftOut int         `json:"entries_left_out"`
}

type pageEntry struct {
	Time     time.Time `json:"time,omitzero"`
	Severity string    `json:"severity"`
	Text     string    `json:"text"`
}

// WriteHTML writes a page that needs no other file. Its policy lets only its own script and style run.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	err = page.Execute(out, struct {
		Report *Report
		Traces []pageTrace
		Policy string
		Style  template.CSS
		Script template.JS
	}{
		r, r.traces,
		"default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
			"style-src " + policyHash(pageCSS) + "; script-src " + policyHash(pageJS),
		template.CSS(pageCSS), template.JS(pageJS),
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// policyHash hashes what a browser does, which reads a checkout's CRLF as LF.
func policyHash(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
