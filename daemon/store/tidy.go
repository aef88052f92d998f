package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"roadforce/mechanisms/road"
)

// Tidy does the store's slow work, if there is any: it mends a file that has gone bad, erases what is
// forgotten, and keeps to the budget. The store works meanwhile. If ctx ends first, the next call begins again.
func (s *Store) Tidy(ctx context.Context, budget Budget) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	if err := s.mend(ctx); err != nil {
		return fmt.Errorf("salvage the map: %w", err)
	}
	if err := s.erase(ctx); err != nil {
		return fmt.Errorf("erase what is forgotten: %w", err)
	}
	if err := s.trim(ctx, budget); err != nil {
		return fmt.Errorf("keep the map within its budget: %w", err)
	}
	return nil
}

// erase removes forgotten experiences, and then rewrites the file, whose free pages still hold them.
func (s *Store) erase(ctx context.Context) error {
	pending := maps.Clone(s.Rules().forgotten)
	if maps.DeleteFunc(pending, func(_ string, t tombstone) bool { return t.erased }); len(pending) == 0 {
		return nil
	}
	tiles, err := s.Tiles()
	for _, tile := range tiles {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.mu.Lock()
		for id := range pending {
			forgotten, _ := s.load(vehiclePrefix(tile, id), func(e *road.Experience, _ origin) bool { return s.Rules().forgets(e) })
			for _, e := range forgotten {
				s.remove(e)
			}
		}
		s.mu.Unlock()
	}
	s.mu.Lock()
	for id := range pending {
		for _, key := range s.records.keys(supersededPrefix(id)) { // they name tiles
			s.records.delete(key)
		}
		s.erasePlaces(id)
	}
	for _, key := range s.records.keys(books) {
		s.takeBook(key, s.records.get(key), true)
	}
	s.mu.Unlock()
	if s.file != nil && err == nil {
		err = errors.Join(s.rewrite(ctx, nil), os.RemoveAll(filepath.Join(s.dir, AsideName)))
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	for id, t := range pending {
		if s.Rules().forgotten[id] == t {
			s.bury(id, tombstone{t.generation, true})
		}
	}
	s.mu.Unlock()
	return s.flush()
}

// rewrite replaces the file with a compact copy, which lacks some keys and whatever is corrupt.
func (s *Store) rewrite(ctx context.Context, without map[string]bool) error {
	path := filepath.Join(s.dir, FileName)
	s.mu.Lock()
	s.records.copying = true
	s.mu.Unlock()
	fresh, err := s.copy(ctx, path, without)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.records.copying = false; err != nil {
		return err
	}
	old := s.file
	s.file, s.records.source = fresh, fresh
	return old.close()
}

// copy writes the store's records to a draft, renames that to path, and returns it open.
func (s *Store) copy(ctx context.Context, path string, without map[string]bool) (*file, error) {
	draft := path + draftSuffix
	defer os.Remove(draft)
	if err := writeEmpty(draft); err != nil {
		return nil, err
	}
	f, err := openBolt(draft, false)
	if err != nil {
		return nil, err
	}
	f.packed = true
	err = s.pages("", func(records []entry) error {
		var changes []*change
		for _, r := range records {
			if body := r.body(); body != nil && !without[r.Key] && !strings.HasPrefix(r.Key, slots) {
				changes = append(changes, &change{key: r.Key, body: body})
			}
		}
		return errors.Join(f.write(changes), ctx.Err())
	})
	if f.packed = false; err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // without it, a power cut brings back the old file, which is sound too
		dir.Close()
	}
	return f, nil
}

func (s *Store) closed() error {
	if errors.Is(s.refusal, fs.ErrClosed) {
		return s.refusal
	}
	return nil
}
