package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// AsideName is what the last corrupt file is called, in the map's folder.
	AsideName = FileName + ".corrupt"
	// salvageName begins its name until all that is sound in it is in the new file.
	salvageName = FileName + ".salvage."
)

// OpenAnew is Open for a map that is corrupt. It moves the file aside and starts another,
// which Tidy fills with all that is sound in the old one.
func OpenAnew(dir string) (*Store, error) {
	if err := moveAside(dir); err != nil {
		return nil, err
	}
	return Open(dir)
}

// moveAside finds a name beside those of any files that have yet to be salvaged.
func moveAside(dir string) error {
	if err := os.Rename(filepath.Join(dir, FileName), filepath.Join(dir, salvageName+rand.Text()[:6])); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Broken returns why the file can no longer be used, if that is so. The next Tidy replaces it.
func (s *Store) Broken() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil || s.file.broken.Load() == nil {
		return nil
	}
	return *s.file.broken.Load()
}

// mend replaces a file that went bad while it was open, and salvages one that was moved aside.
func (s *Store) mend(ctx context.Context) error {
	if s.file == nil {
		return nil
	}
	if s.Broken() != nil {
		if err := s.startAnew(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	scarred := s.scarred
	s.scarred = false
	s.mu.Unlock()
	if scarred { // a damaged key is out of order, and hides its neighbours from a search
		if err := s.rewrite(ctx, nil); err != nil {
			return err
		}
	}
	names, err := fs.Glob(os.DirFS(s.dir), salvageName+"*")
	for i := 0; i < len(names) && err == nil; i++ {
		err = s.salvage(ctx, filepath.Join(s.dir, names[i]))
	}
	return err
}

func (s *Store) salvage(ctx context.Context, path string) error {
	damaged, err := os.Open(path)
	if err != nil {
		return err
	}
	defer damaged.Close()
	// Orders to forget go first, because free pages may still hold what they erased.
	for _, kinds := range [][]string{{forgottens, exclusions}, {experiences}, {outboxes, trips, supersedings, places, books}} {
		for r := range scrape(ctx, damaged, kinds) {
			if err = s.merge(r, &Merged{}); err == nil && s.Buffered() > s.limit/8 {
				err = s.flush()
			}
			if err != nil {
				return err
			}
		}
	}
	if err := errors.Join(ctx.Err(), s.flush()); err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(s.dir, AsideName))
}

func (s *Store) startAnew() error {
	if err := moveAside(s.dir); err != nil {
		return err
	}
	fresh, err := createAndOpen(filepath.Join(s.dir, FileName))
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.file.close() // it is known to be bad
	s.file, s.records.source = fresh, fresh
	for id, t := range s.Rules().forgotten {
		s.bury(id, tombstone{generation: t.generation})
	}
	return nil
}

// scrape yields the sound records of some kinds from whatever looks like a leaf page. It follows
// no link, so damage costs only the records that it hits and those whose page has lost its start.
func scrape(ctx context.Context, damaged *os.File, kinds []string) func(yield func(entry) bool) {
	const largest = 1 << 20 // of any record
	return func(yield func(entry) bool) {
		info, err := damaged.Stat()
		for start := int64(0); err == nil && start < info.Size() && ctx.Err() == nil; start += pageSize {
			page, h := io.NewSectionReader(damaged, start, info.Size()-start), pageHeader{}
			if decodeAt(page, 0, &h) != nil || h.Kind != leafPage && h.ID != uint64(start/pageSize) {
				continue
			}
			for i := range int64(min(h.Count, pageSize/entrySize)) {
				var e leafElement
				if decodeAt(page, (i+1)*entrySize, &e) != nil || e.KeySize > pageSize || e.ValueSize > largest {
					continue
				}
				at, key := (i+1)*entrySize+int64(e.Offset), make([]byte, e.KeySize)
				if _, err := page.ReadAt(key, at); err != nil || !hasAnyPrefix(string(key), kinds) {
					continue
				}
				r := entry{Key: string(key), Value: make([]byte, e.ValueSize), Sealed: true}
				if _, err := page.ReadAt(r.Value, at+int64(e.KeySize)); err == nil && r.body() != nil && !yield(r) {
					return
				}
			}
		}
	}
}

func hasAnyPrefix(key string, prefixes []string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}
