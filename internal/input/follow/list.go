package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/apiserverlog/apiserverlog/internal/input/follow/checkpoint"
	"github.com/apiserverlog/apiserverlog/internal/read/envelope"
)

// listing is what the globs match at one moment.
type listing struct {
	// files has each file once, however many paths lead to it.
	files map[checkpoint.FileID]listedFile
	// matches counts the paths that each glob of Include matches.
	matches map[string]int
	// errs say why files may be missing.
	errs []error
}

// listedFile is a file as a listing shows it.
type listedFile struct {
	path  string
	stamp checkpoint.Stamp
}

func (c Config) list() listing {
	l := listing{files: map[checkpoint.FileID]listedFile{}, matches: map[string]int{}}
	for _, glob := range c.Include {
		paths, err := doublestar.FilepathGlob(glob, doublestar.WithFailOnIOErrors())
		if err != nil {
			l.addError(err)
			// The other folders that the glob names may be readable.
			paths, _ = doublestar.FilepathGlob(glob)
		}
		matches := 0
		for _, path := range paths {
			if !matchesAny(c.Exclude, path) && !isBeingCompressed(glob, path) && l.add(path) {
				matches++
			}
		}
		l.matches[glob] = matches
	}
	return l
}

func (l *listing) showsAPIServer() bool {
	for _, listed := range l.files {
		if envelope.FromPath(listed.path).Service != "etcd" {
			return true
		}
	}
	return false
}

// isBeingCompressed matches the file NAME.tmp, into which a kubelet compresses a rotated log.
func isBeingCompressed(glob, path string) bool {
	return strings.HasSuffix(glob, "*") && strings.HasSuffix(path, ".tmp")
}

// add reports whether a path leads to a file that can be followed.
func (l *listing) add(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		l.addError(err)
		return false
	case info.IsDir():
		return false
	case !info.Mode().IsRegular():
		// Opening a pipe would wait for its writer, and a pipe has no offset to keep.
		l.errs = append(l.errs, fmt.Errorf("%s is not a regular file", path))
		return false
	}
	stamp := stampOf(path, info)
	if _, isListed := l.files[stamp.ID]; !isListed {
		l.files[stamp.ID] = listedFile{path: path, stamp: stamp}
	}
	return true
}

func (l *listing) addError(err error) {
	if !causedByRotation(err) {
		l.errs = append(l.errs, err)
	}
}

// causedByRotation reports whether a file was only renamed or removed after it had been found.
func causedByRotation(err error) bool {
	pathErr, hasPath := errors.AsType[*fs.PathError](err)
	return hasPath && errors.Is(err, fs.ErrNotExist) && !linksIntoMissingFolder(pathErr.Path)
}

// linksIntoMissingFolder reports whether a path is a symbolic link that no rotation can have broken,
// such as one in /var/log/containers when /var/log/pods is not mounted.
func linksIntoMissingFolder(path string) bool {
	const maxLinks = 16
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return false
		}
		// The paths are not cleaned, because ".." after a linked folder does not undo it.
		if !filepath.IsAbs(target) {
			linkFolder, _ := filepath.Split(path)
			target = linkFolder + target
		}
		targetFolder, _ := filepath.Split(target)
		if _, err := os.Stat(targetFolder + "."); err != nil {
			return true
		}
		path = target
	}
	return false
}

func stampOf(path string, info fs.FileInfo) checkpoint.Stamp {
	return checkpoint.Stamp{ID: fileID(path, info), Size: info.Size(), Modified: info.ModTime().UnixNano()}
}
