package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/read/clock"
)

// stdinArgument stands for standard input among the arguments.
const stdinArgument = "-"

// Find returns the inputs that a command's arguments name, with folders opened. No argument means standard input.
func Find(arguments []string, stdin io.Reader) ([]Input, error) {
	if len(arguments) == 0 {
		arguments = []string{stdinArgument}
	}
	f := finder{seen: map[string]bool{}}
	for _, argument := range arguments {
		if argument == stdinArgument {
			f.addStdin(stdin)
		} else if err := f.addPath(argument); err != nil {
			return nil, err
		}
	}
	return withoutCopies(f.inputs), nil
}

type finder struct {
	inputs   []Input
	hasStdin bool
	// seen holds the paths that links lead to.
	seen map[string]bool
}

func (f *finder) addStdin(stdin io.Reader) {
	if f.hasStdin {
		return
	}
	f.hasStdin = true
	in := Input{IsPipe: true, Open: func() (io.ReadCloser, error) { return io.NopCloser(stdin), nil }}
	if redirected, ok := stdin.(*os.File); ok {
		if info, err := redirected.Stat(); err == nil {
			in.Written = writtenAt(info)
		}
	}
	f.inputs = append(f.inputs, in)
}

func (f *finder) addPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return withoutOperation(err)
	}
	if info.IsDir() {
		return f.addFolder(path)
	}
	f.addFile(path, info, false)
	return nil
}

func (f *finder) addFolder(folder string) error {
	found := false
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, withoutOperation(err))
		}
		isHidden := name != "." && strings.HasPrefix(d.Name(), ".")
		if isHidden && d.IsDir() {
			return fs.SkipDir
		}
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !isHidden {
			f.addFile(path, info, true)
			found = true
		}
		return nil
	})
	if err == nil && !found {
		return fmt.Errorf("%s: the folder holds no files", folder)
	}
	return err
}

func (f *finder) addFile(path string, info fs.FileInfo, discovered bool) {
	// /var/log/containers links to /var/log/pods, and each log must count once.
	target, err := filepath.EvalSymlinks(path)
	if err == nil && discovered && f.seen[target] {
		return
	}
	f.seen[target] = true
	f.inputs = append(f.inputs, Input{
		Path:       path,
		Size:       info.Size(),
		Written:    writtenAt(info),
		IsPipe:     !info.Mode().IsRegular(),
		Discovered: discovered,
		Open: func() (io.ReadCloser, error) {
			file, err := os.Open(path)
			if err != nil {
				return nil, withoutOperation(err)
			}
			return file, nil
		},
	})
}

func writtenAt(info fs.FileInfo) time.Time {
	if info.Mode().IsRegular() && clock.Plausible(info.ModTime()) {
		return info.ModTime()
	}
	return time.Time{}
}

// withoutOperation drops the name of the system call, which tells a user nothing.
func withoutOperation(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", pathErr.Path, pathErr.Err)
	}
	return err
}
