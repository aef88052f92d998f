// Package store keeps a vehicle's map on disk: the experiences that it holds, by tile,
// which of them it has yet to share, what its camera has seen, and whom it has been told to exclude or to forget.
//
// Changes wait in memory, where every read sees them, until Flush writes them in one
// transaction. That spares an SD card, and keeps the disk out of the callers' way.
// docs/store.md describes the file.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// FileName is the name of the store's file in its folder.
const FileName = "map.db"

// draftSuffix marks a file that is renamed once it is complete.
const draftSuffix = ".new"

// The faults that callers can tell apart with errors.Is.
var (
	ErrLocked   = errors.New("another process is using the map")
	ErrFormat   = errors.New("the map is from a newer release")
	ErrCorrupt  = errors.New("the map is corrupt")
	ErrReadOnly = errors.New("the map is open for reading only")
	ErrOverflow = errors.New("too much was waiting for the disk")
)

// Store is a map. It is safe for concurrent use. Its methods may read the disk, but only
// Flush, Tidy and Close wait for a write.
type Store struct {
	dir      string     // empty unless the store has a file to write
	flushing sync.Mutex // taken before mu, and held while writing
	file     *file      // changed under both; nil unless it may be written

	rules   atomic.Pointer[Rules] // replaced under mu
	feeding sync.Mutex            // taken after mu, and guards what the feeds hold
	feeds   []*Feed               // changed under mu

	mu       sync.Mutex
	records  records
	decoded  cache
	obsolete marks
	fleet    string
	scarred  bool   // a record has failed its checksum since the file was last rewritten
	limit    int    // of the buffer, in bytes
	lost     int    // experiences given up since the last Flush that succeeded
	arrivals uint64 // experiences added so far
	refusal  error  // why nothing may change, if so
}

// Open opens the map in dir, and creates both if need be. The caller must Close it.
// If another process has the map open, it fails with ErrLocked after half a second.
// A file that it refuses, with ErrFormat or ErrCorrupt, is left as it was.
func Open(dir string) (*Store, error) {
	f, err := createAndOpen(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, file: f, records: records{source: f}, limit: MaxBuffered}
	s.loadRules()
	return s, nil
}

func createAndOpen(path string) (*file, error) {
	if err := create(path); err != nil {
		return nil, fmt.Errorf("create %s: %w", path, err)
	}
	f, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return f, nil
}

// OpenReadOnly is like Open, but creates and changes nothing. It shares the map with other readers,
// and reads one that a daemon holds through that daemon. If there is no map, the error wraps fs.ErrNotExist.
func OpenReadOnly(dir string) (*Store, error) {
	if daemon, err := dial(dir); err == nil {
		return reader(daemon), nil
	}
	return openForReading(filepath.Join(dir, FileName))
}

func openForReading(path string) (*Store, error) {
	f, err := inspectFile(path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return reader(f), nil
}

func reader(from source) *Store {
	s := &Store{records: records{source: from}, refusal: ErrReadOnly}
	s.loadRules()
	return s
}

// Volatile returns a store with no file, for a vehicle whose disk is unusable. It holds
// MaxBuffered bytes, and its Flush does nothing.
func Volatile() *Store { return &Store{limit: MaxBuffered} }

// FlushAt is how many bytes a writer may leave waiting for the disk.
const FlushAt = MaxBuffered / 8

// Buffered is the size in bytes of the changes that are not yet on disk.
func (s *Store) Buffered() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.records.buffer.size
}

// Flush writes all changes in one transaction and waits for the disk. With none, it
// leaves the file alone. If it fails they stay buffered, for the next Flush.
//
// ErrOverflow means that it succeeded, but too late for some experiences: see MaxBuffered.
func (s *Store) Flush() error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	return s.flush()
}

func (s *Store) flush() error {
	r := &s.records
	s.mu.Lock()
	if s.file == nil || len(r.buffer.changes) == 0 {
		s.mu.Unlock()
		return nil
	}
	r.writing.changes = slices.Clone(r.buffer.changes)
	s.mu.Unlock()

	err := s.file.write(r.writing.changes)

	s.mu.Lock()
	defer s.mu.Unlock()
	written := r.writing
	r.writing = buffer{}
	if err != nil {
		return fmt.Errorf("write map: %w", err)
	}
	r.buffer.discard(func(c *change) bool { return written.get(c.key) == c })
	if lost := s.lost; lost > 0 {
		s.lost = 0
		return fmt.Errorf("%w: %d experiences were given up", ErrOverflow, lost)
	}
	return nil
}

// Close flushes and releases the file. Afterwards the store is empty and refuses changes
// with fs.ErrClosed. Closing it again does nothing.
func (s *Store) Close() error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	s.mu.Lock()
	s.refusal = fs.ErrClosed
	s.mu.Unlock()

	err := s.flush()

	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.records.source; f != nil {
		err = errors.Join(err, f.close())
	}
	s.file, s.records, s.decoded = nil, records{}, cache{}
	return err
}
