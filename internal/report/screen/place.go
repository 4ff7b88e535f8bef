package screen

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/diagnose"
)

// placeOf writes a fact's file and line within a number of columns. The files are all those that were read.
func placeOf(fact diagnose.Evidence, files []string, columns int) string {
	line := ""
	if fact.Line > 0 {
		line = ":" + strconv.Itoa(fact.Line)
	}
	// If even this is too long, its middle goes: the first folder and the name are what set it apart.
	path := fitEnds(distinctEnd(fact.File, files), columns-len("()")-len(line))
	return "(" + path + line + ")"
}

// distinctEnd returns a file's name, with as many of its folders as tell it from the other files.
func distinctEnd(path string, files []string) string {
	for i := len(path) - 1; i > 0; i-- {
		if !os.IsPathSeparator(path[i]) {
			continue
		}
		end := path[i+1:]
		isShared := slices.ContainsFunc(files, func(other string) bool {
			return other != path && (other == end || strings.HasSuffix(other, path[i:]))
		})
		if !isShared {
			return end
		}
	}
	return path
}
