// Package page writes a report as one HTML file that works offline.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/report"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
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
	out := bufio.NewWriter(w)
	err = page.Execute(out, content{Report: r, Policy: policy(), Style: template.CSS(pageCSS), Script: template.JS(pageJS)})
	if err != nil {
		return err
	}
	return out.Flush()
}

func policy() string {
	return "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
		"style-src " + policyHash(pageCSS) + "; script-src " + policyHash(pageJS)
}

// policyHash hashes what a browser does, which reads a checkout's CRLF as LF.
func policyHash(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
