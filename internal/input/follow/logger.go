package follow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// quietOnRotation returns a logger for fileconsumer, on which the errors
// that an ordinary rotation causes are only debug messages.
func quietOnRotation(logger *zap.Logger) *zap.Logger {
	return logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return rotationFilter{Core: core}
	}))
}

// causedByRotation reports whether an error that fileconsumer logs comes from a rotation that lost nothing.
func causedByRotation(message string, err error) bool {
	switch message {
	case "Failed to open file":
		// The file was renamed, or compressed and removed, after it was found. The next poll finds its new name.
		var pathErr *fs.PathError
		vanished := errors.As(err, &pathErr) && errors.Is(err, fs.ErrNotExist)
		return vanished && !linksIntoMissingFolder(pathErr.Path)
	case "failed to skip already-consumed decompressed bytes":
		// A copy-truncate's compressed copy is whole, but lacks the last lines that were read
		// before the truncation. A damaged file gives io.ErrUnexpectedEOF or another error.
		return errors.Is(err, io.EOF)
	default:
		return false
	}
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

// rotationFilter lowers the level of the errors that are causedByRotation.
type rotationFilter struct {
	zapcore.Core
}

func (r rotationFilter) With(fields []zapcore.Field) zapcore.Core {
	return rotationFilter{Core: r.Core.With(fields)}
}

// Check puts off the decision on an error until Write, which is the first to see its fields.
func (r rotationFilter) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.Level == zapcore.ErrorLevel {
		return checked.AddCore(entry, r)
	}
	return r.Core.Check(entry, checked)
}

func (r rotationFilter) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	if causedByRotation(entry.Message, errorField(fields)) {
		entry.Level = zapcore.DebugLevel
		entry.Stack = ""
	}
	// Going through Check keeps the level and the sampling that the user has set.
	r.Core.Check(entry, nil).Write(fields...)
	return nil
}

// errorField returns the error that was logged with zap.Error, or nil.
func errorField(fields []zapcore.Field) error {
	for _, field := range fields {
		if field.Type == zapcore.ErrorType {
			err, _ := field.Interface.(error)
			return err
		}
	}
	return nil
}
