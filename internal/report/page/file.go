package page

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/apiserverlog/apiserverlog/internal/input"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

// WriteFile writes the page to a path that CheckPath has accepted.
func WriteFile(path string, figures *report.Report) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(Write(file, figures), file.Close())
}

// CheckPath fails before a long read what would fail after it, or destroy a log.
func CheckPath(path string, inputs []input.Input, stdin io.Reader) error {
	if path == "" || path[0] == '-' {
		return fmt.Errorf("want a file's name, not %q", path)
	}
	page, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(path))
		return err
	}
	if err != nil {
		return err
	}
	if page.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	for _, in := range inputs {
		log, err := statInput(in, stdin)
		if err == nil && os.SameFile(page, log) {
			return fmt.Errorf("%s is one of the files to read; choose another name", path)
		}
	}
	// In "report --html a.log b.log" the first log would be lost.
	if page.Mode().IsRegular() && page.Size() > 0 && !isPage(path) {
		return fmt.Errorf("%s exists and is not a page; choose another name", path)
	}
	return nil
}

func statInput(in input.Input, stdin io.Reader) (os.FileInfo, error) {
	if redirected, ok := stdin.(*os.File); ok && in.Path == "" {
		return redirected.Stat()
	}
	return os.Stat(in.Path)
}

func isPage(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	if extension == ".html" || extension == ".htm" {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const doctype = "<!doctype html>"
	start := make([]byte, len(doctype))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == doctype
}
