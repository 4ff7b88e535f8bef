package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"

	"github.com/apiserverlog/apiserverlog/internal/input/boltfile"
)

// Directory is a storage.Client that keeps each value in a small file of its own. Unlike the
// file_storage extension, it cannot be kept from starting by a damaged file or a full disk.
type Directory struct {
	path string
	// prefix starts the name of each file, so that several receivers can share the directory.
	prefix string
	sync   bool
	// inherited is the file in which file_storage kept this receiver's values. It is read
	// until the Directory has files of its own, and is "" if that was so at the start.
	inherited string
}

// OpenDirectory creates the directory if need be. With sync, a value is on the disk when Set returns.
func OpenDirectory(path string, owner component.ID, sync bool) (*Directory, error) {
	err := os.MkdirAll(path, 0o750)
	// A disk that is full now may have room later, and reading need not wait for that.
	if err != nil && !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
		return nil, err
	}
	name := fmt.Sprintf("receiver_%s_%s", owner.Type(), owner.Name())
	d := &Directory{path: path, prefix: url.PathEscape(name) + ".", sync: sync}
	if !d.hasFiles() {
		d.inherited = filepath.Join(path, name)
	}
	return d, nil
}

func (d *Directory) hasFiles() bool {
	files, _ := os.ReadDir(d.path)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), d.prefix) && strings.HasSuffix(file.Name(), ".json") {
			return true
		}
	}
	return false
}

func (d *Directory) fileOf(key string) string {
	return filepath.Join(d.path, d.prefix+key+".json")
}

// Get returns nil for a key that has no value.
func (d *Directory) Get(_ context.Context, key string) ([]byte, error) {
	value, err := os.ReadFile(d.fileOf(key))
	if errors.Is(err, os.ErrNotExist) && d.inherited != "" {
		value, err = d.getInherited(key)
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return value, err
}

func (d *Directory) getInherited(key string) ([]byte, error) {
	path := d.inherited
	value, err := boltfile.Get(path, key)
	if err != nil {
		d.inherited = "" // The next key would fail in the same way.
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// Set replaces a value in one step, so that a crash of the process leaves the old one or the new one.
func (d *Directory) Set(_ context.Context, key string, value []byte) error {
	temporary := d.fileOf(key) + ".tmp"
	err := d.write(temporary, value)
	if err != nil {
		_ = os.Remove(temporary) // It may not have been created.
		return err
	}
	return os.Rename(temporary, d.fileOf(key))
}

func (d *Directory) write(path string, value []byte) error {
	if err := os.MkdirAll(d.path, 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(value)
	if err == nil && d.sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Delete removes a value.
func (d *Directory) Delete(_ context.Context, key string) error {
	err := os.Remove(d.fileOf(key))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

// Batch runs all the operations, one by one, and returns the first error.
func (d *Directory) Batch(ctx context.Context, operations ...*storage.Operation) (first error) {
	for _, operation := range operations {
		var err error
		switch operation.Type {
		case storage.Get:
			operation.Value, err = d.Get(ctx, operation.Key)
		case storage.Set:
			err = d.Set(ctx, operation.Key, operation.Value)
		case storage.Delete:
			err = d.Delete(ctx, operation.Key)
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// Close does nothing, because no file stays open.
func (*Directory) Close(context.Context) error { return nil }
