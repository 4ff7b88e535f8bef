// Package page writes a report as one HTML file that works offline.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed script/*.js style/*.css
	parts embed.FS
)

// The parts are joined in these orders. A script may use at load only what those before it define.
var (
	scripts = []string{
		"types", "words", "dom", "focus", "copy", "time", "data", "sources", "view", "filters", "sample", "filterbar", "incidents",
		"summary", "columns", "lanes", "timeline", "brush", "stalls", "requests", "trace", "shares", "failures", "messages",
		"profile", "main",
	}
	styles = []string{"base", "incidents", "timeline", "requests", "tables"}
)

// content is what the template shows.
type content struct {
	Report *report.Report
	Policy string
	Style  template.CSS
	Script template.JS
}

// Write writes a page that needs no other file. Its policy lets only its own script and style run.
func Write(w io.Writer, r *report.Report) error {
	page, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	script, err := join("script/%s.js", scripts)
	if err != nil {
		return err
	}
	style, err := join("style/%s.css", styles)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	err = page.Execute(out, content{Report: r, Policy: policy(style, script), Style: template.CSS(style), Script: template.JS(script)})
	if err != nil {
		return err
	}
	return out.Flush()
}

func join(pathFormat string, names []string) (string, error) {
	var joined strings.Builder
	for _, name := range names {
		part, err := parts.ReadFile(fmt.Sprintf(pathFormat, name))
		if err != nil {
			return "", err
		}
		joined.Write(part)
		joined.WriteByte('\n')
	}
	return joined.String(), nil
}

func policy(style, script string) string {
	return "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
		"style-src " + policyHash(style) + "; script-src " + policyHash(script)
}

// policyHash hashes what a browser does, which reads a checkout's CRLF as LF.
func policyHash(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
