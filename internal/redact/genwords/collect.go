package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/apiserverlog/apiserverlog/internal/redact/word"
)

// longestMessage leaves out the help texts and embedded data of other projects, which no log holds.
const longestMessage = 300

var (
	// skipped matches the files and folders whose text is made up, or is never logged.
	skipped = regexp.MustCompile(`test|^(fake|fuzzer|example|mock|gendocs|redact$|tools$)|swagger_doc|zz_generated|^doc\.go$`)
	// placeholders are the verbs of a format, and the escapes of a regular expression.
	placeholders = regexp.MustCompile(`%[-+#\d.\[\]*]*[a-zA-Z]|\\[a-zA-Z]`)
	// likelyName matches words that upstream has as examples, or hardly ever logs, and that people choose as names.
	likelyName = regexp.MustCompile(`^((acme|example|foo|bar)(\..*)?|my[-_.].*|production|dev|ci|hr|legal|mail|payment|platform|tenant|monitoring|.*\.com)$`)
	twoWords   = regexp.MustCompile(`^[a-z]+ [a-z]+`)
	plainWord  = regexp.MustCompile(`^[a-z][a-z0-9._-]{0,63}$`)
)

// collector gathers the words of Go source, in lower case.
type collector struct {
	words map[string]bool
	// isUpstream adds the names of files, packages and types, which klog and error messages print.
	isUpstream bool
}

func (c *collector) addFolder(folder string) error {
	return filepath.WalkDir(folder, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isSkipped := path != folder && skipped.MatchString(d.Name())
		switch {
		case isSkipped && d.IsDir():
			return fs.SkipDir
		case isSkipped, filepath.Ext(path) != ".go":
			return nil
		}
		return c.addFile(path)
	})
}

func (c *collector) addFile(path string) error {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	if c.isUpstream {
		c.addText(filepath.Base(path) + " " + file.Name.Name)
	}
	ast.Inspect(file, c.visit)
	return nil
}

func (c *collector) visit(node ast.Node) (descend bool) {
	switch n := node.(type) {
	case *ast.ImportSpec:
		return false
	case *ast.TypeSpec:
		if c.isUpstream && n.Name.IsExported() {
			c.addText(n.Name.Name)
		}
	case *ast.BasicLit:
		text, err := strconv.Unquote(n.Value)
		isTooLong := c.isUpstream && len(text) > longestMessage
		if n.Kind == token.STRING && err == nil && !isTooLong {
			c.addText(text)
		}
	}
	return true
}

func (c *collector) addText(text string) {
	if name := word.SystemName.FindString(text); name != "" {
		c.words[name] = true
	}
	for w := range word.All(placeholders.ReplaceAllString(text, " ")) {
		w = strings.ToLower(w)
		if plainWord.MatchString(w) && !likelyName.MatchString(w) {
			c.words[w] = true
		}
	}
	if !c.isUpstream {
		c.addPairs(strings.ToLower(placeholders.ReplaceAllString(text, "|")))
	}
}

// addPairs lists the words that follow each other in a sentence, as "slow+request".
func (c *collector) addPairs(text string) {
	for i := range text {
		startsWord := i == 0 || !unicode.IsLetter(rune(text[i-1]))
		pair := twoWords.FindString(text[i:])
		if startsWord && pair != "" {
			c.words[strings.Replace(pair, " ", "+", 1)] = true
		}
	}
}

func (c *collector) list() string {
	return strings.Join(slices.Sorted(maps.Keys(c.words)), "\n") + "\n"
}
