package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

const (
	lockTimeout = 500 * time.Millisecond
	// pageSize is fixed, or a board with 16 KiB pages would write four times as much.
	pageSize = 4096
	// growth is how far the file grows at a time. bbolt's 16 MiB would be most of a small budget.
	growth = 64 << 10
)

// file is the bbolt database. It may be read while it is being written.
type file struct {
	db     *bbolt.DB
	handle *os.File // the one that bbolt holds
	packed bool     // it is being written in the order of its keys
	// broken is set once bbolt has panicked. It may then hold its own locks for ever,
	// so it is not called again.
	broken atomic.Pointer[error]
}

// create makes an empty map at path, unless there is a file. It renames a finished map
// into place, because bbolt cannot open one that lost power while it was being made.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Of two processes that start together, one must not rename over the other's map.
	if err := syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrLocked
	}
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := path + draftSuffix
	if err := writeEmpty(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return dir.Sync()
}

func writeEmpty(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	db, err := bbolt.Open(path, 0o640, &bbolt.Options{Timeout: lockTimeout, PageSize: pageSize})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucket(metaBucket)
		if err != nil {
			return err
		}
		_, err = tx.CreateBucket(recordsBucket)
		return errors.Join(err, meta.Put(versionKey, []byte(strconv.Itoa(formatVersion))))
	})
	return errors.Join(err, db.Close())
}

// openFile opens a map for writing. It inspects the file first, because bbolt trusts,
// and may change, any database that it opens for writing.
func openFile(path string) (*file, error) {
	f, err := inspectFile(path)
	if err != nil {
		return nil, err
	}
	if err := f.close(); err != nil {
		return nil, err
	}
	return openBolt(path, false)
}

// inspectFile opens a map for reading, if its pages are sound and its format is known.
func inspectFile(path string) (*file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() && info.Size() < 4*pageSize {
		return nil, fmt.Errorf("%w: the file is cut short at %d bytes", ErrCorrupt, info.Size())
	}
	f, err := openBolt(path, true)
	if err != nil {
		return nil, err
	}
	err = f.view(func(tx *bbolt.Tx) error {
		if err := checkPages(f.handle, f.db.Info().PageSize, tx.ID()); err != nil {
			return err
		}
		return checkFormat(tx)
	})
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func checkFormat(tx *bbolt.Tx) error {
	meta := tx.Bucket(metaBucket)
	if meta == nil {
		return fmt.Errorf("%w, or is another program's database", ErrCorrupt)
	}
	switch version, err := strconv.Atoi(string(meta.Get(versionKey))); {
	case err == nil && version > formatVersion:
		return fmt.Errorf("%w: it has format %d, and this release knows format %d", ErrFormat, version, formatVersion)
	case version != formatVersion || tx.Bucket(recordsBucket) == nil:
		return fmt.Errorf("%w: its format's number or its records are missing", ErrCorrupt)
	}
	return nil
}

func openBolt(path string, readOnly bool) (*file, error) {
	f := &file{}
	options := &bbolt.Options{Timeout: lockTimeout, ReadOnly: readOnly, NoStatistics: true}
	options.OpenFile = func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
		f.handle, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return f.handle, err
	}
	err := f.guard(func() (err error) {
		f.db, err = bbolt.Open(path, 0, options)
		return err
	})
	switch {
	case err == nil && f.replaced(path): // by the process that had the lock, and has that of the new file
		return nil, errors.Join(ErrLocked, f.close())
	case err == nil:
		f.db.AllocSize = growth
		return f, nil
	case f.broken.Load() != nil:
		return nil, errors.Join(err, f.close())
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, bbolterrors.ErrInvalid), errors.Is(err, bbolterrors.ErrVersionMismatch), errors.Is(err, bbolterrors.ErrChecksum):
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return nil, err
}

func (f *file) replaced(path string) bool {
	opened, _ := f.handle.Stat()
	named, _ := os.Stat(path)
	return !os.SameFile(opened, named)
}

// guard turns a panic, or a fault in mapped memory, into an error. Those are how bbolt
// reports a page that has gone bad since the file was opened.
func (f *file) guard(use func() error) (err error) {
	if broken := f.broken.Load(); broken != nil {
		return *broken
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			broken := fmt.Errorf("%w: %v", ErrCorrupt, cause)
			f.broken.Store(&broken)
			err = broken
		}
	}()
	return use()
}

func (f *file) view(read func(*bbolt.Tx) error) error {
	return f.guard(func() error { return f.db.View(read) })
}

func (f *file) scan(prefix, from string, visit func(entry) bool) error {
	return f.view(func(tx *bbolt.Tx) error {
		cursor, start := tx.Bucket(recordsBucket).Cursor(), []byte(prefix)
		for key, value := cursor.Seek([]byte(max(prefix, from))); key != nil && bytes.HasPrefix(key, start); key, value = cursor.Next() {
			if !visit(entry{Key: string(key), Value: value, Sealed: true}) {
				break
			}
		}
		return nil
	})
}

func (f *file) size() int64 {
	info, err := f.handle.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// write makes all of the changes or none, and waits for the disk.
func (f *file) write(changes []*change) error {
	defer f.release()
	return f.guard(func() error {
		return f.db.Update(func(tx *bbolt.Tx) (err error) {
			bucket := tx.Bucket(recordsBucket)
			if f.packed {
				bucket.FillPercent = 1
			}
			for _, c := range changes {
				if key := []byte(c.key); c.body == nil {
					err = bucket.Delete(key)
				} else {
					err = bucket.Put(key, seal(key, c.body))
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// release unmaps the pages that have been read, or a long replay would seem to hold all of its map in memory.
// They stay in the kernel's cache.
func (f *file) release() {
	_ = f.view(func(tx *bbolt.Tx) error { // a transaction keeps the mapping where it is
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, f.db.Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
		return nil
	})
}

func (f *file) close() error {
	if f.broken.Load() == nil {
		return f.db.Close()
	}
	// The memory map stays, and would keep the lock alive.
	return errors.Join(syscall.Flock(int(f.handle.Fd()), syscall.LOCK_UN), f.handle.Close())
}
