// Package input opens saved logs in the shapes in which people keep them.
package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Stdin is the argument that stands for standard input.
const Stdin = "-"

// File is one input.
type File struct {
	Path string
	Size int64
	// Regular says that the file can be read twice.
	Regular  bool
	InFolder bool
}

// Find returns the files that arguments name, with folders opened. No argument means standard input.
func Find(arguments []string) ([]File, error) {
	if len(arguments) == 0 {
		arguments = []string{Stdin}
	}
	var files []File
	seen := map[string]bool{}
	add := func(path string, info fs.FileInfo, inFolder bool) {
		// /var/log/containers links to /var/log/pods, and each log must count once.
		target, err := filepath.EvalSymlinks(path)
		if err != nil || !inFolder || !seen[target] {
			files = append(files, File{Path: path, Size: info.Size(), Regular: info.Mode().IsRegular(), InFolder: inFolder})
		}
		seen[target] = true
	}
	for _, argument := range arguments {
		if argument == Stdin {
			if !seen[Stdin] {
				files, seen[Stdin] = append(files, File{Path: Stdin}), true
			}
			continue
		}
		info, err := os.Stat(argument)
		if err != nil {
			return nil, withoutOperation(err)
		}
		if !info.IsDir() {
			add(argument, info, false)
		} else if err := walk(argument, add); err != nil {
			return nil, err
		}
	}
	return withoutCopies(files), nil
}

func walk(folder string, add func(string, fs.FileInfo, bool)) error {
	found := false
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, withoutOperation(err))
		}
		if name != "." && strings.HasPrefix(d.Name(), ".") {
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			add(path, info, true)
			found = true
		}
		return nil
	})
	if err == nil && !found {
		return fmt.Errorf("%s: the folder holds no files", folder)
	}
	return err
}

// withoutOperation drops the name of the system call, which tells a user nothing.
func withoutOperation(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}
