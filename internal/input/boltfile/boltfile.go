// Package boltfile reads the files of the Collector's file_storage extension, without that extension.
//
// It never changes a file. A damaged file gives an error, where the extension ends the process.
package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// lockTimeout is how long a reader waits for another process to close the file.
const lockTimeout = time.Second

// bucketName is the one bucket that file_storage uses.
var bucketName = []byte("default")

var (
	// ErrInUse says that another process has the file open.
	ErrInUse = errors.New("another process has the file open")
	// ErrDamaged says that the file's content cannot be read.
	ErrDamaged = errors.New("the file is damaged")
)

// Keys returns the keys of a file. If the file is damaged, it also returns those that came before the damage.
func Keys(path string) (keys []string, err error) {
	err = view(path, func(bucket *bbolt.Bucket) error {
		return bucket.ForEach(func(key, _ []byte) error {
			keys = append(keys, string(key))
			return nil
		})
	})
	return keys, err
}

// Get returns the value of a key, or nil if the file has no such key.
func Get(path, key string) (value []byte, err error) {
	err = view(path, func(bucket *bbolt.Bucket) error {
		value = bytes.Clone(bucket.Get([]byte(key)))
		return nil
	})
	return value, err
}

// view opens the file for one call, so that no more of it stays in memory than that call touches.
func view(path string, read func(*bbolt.Bucket) error) (err error) {
	// bbolt maps the file, so reading one that is cut short is a memory fault. It panics at other damage.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()

	info, err := os.Stat(path)
	if err == nil && info.Size() == 0 {
		return fmt.Errorf("%w: it is empty", ErrDamaged)
	}
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: lockTimeout})
	// An error of the system, such as a lack of memory, says nothing of the file's content.
	_, isOfSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return ErrInUse
	case isOfSystem:
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	defer db.Close()

	return db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(bucketName)
		if bucket == nil {
			return nil
		}
		return read(bucket)
	})
}
