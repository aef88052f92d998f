package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"roadforce/mechanisms/road"
)

// Backup writes a copy of the map to a new file, and returns how many experiences that holds.
func (s *Store) Backup(ctx context.Context, path string) (n int, err error) {
	for _, taken := range []string{path, path + draftSuffix} {
		if _, err := os.Lstat(taken); err == nil {
			return 0, fmt.Errorf("%s: %w", taken, fs.ErrExist)
		}
	}
	f, err := s.copy(ctx, path, nil)
	if err != nil {
		return 0, fmt.Errorf("write %s: %w", path, err)
	}
	err = f.scan(experiences, "", func(entry) bool { n++; return true })
	return n, errors.Join(err, f.close())
}

// Merged counts the experiences that a merge met.
type Merged struct{ Added, Known, Corrupt int }

// Restore adds what a backup holds to the map in dir, through the daemon if one holds that.
// It takes nothing away that the backup does not supersede or forget.
func Restore(ctx context.Context, dir, backup string) (total Merged, err error) {
	if filepath.Clean(backup) == filepath.Join(dir, FileName) {
		return total, fmt.Errorf("%s is the map itself", backup)
	}
	from, err := openForReading(backup)
	if err != nil {
		return total, err
	}
	defer from.Close()
	var to interface {
		absorb([]entry) (Merged, error)
		close() error
	}
	if to, err = dial(dir); err != nil {
		if to, err = Open(dir); errors.Is(err, ErrCorrupt) {
			err = fmt.Errorf("%w; move it aside, or start the daemon, which salvages it", err)
		}
	}
	if err != nil {
		return total, err
	}
	err = from.pages("", func(records []entry) error {
		m, err := to.absorb(records)
		total = Merged{total.Added + m.Added, total.Known + m.Known, total.Corrupt + m.Corrupt}
		return errors.Join(err, ctx.Err())
	})
	return total, errors.Join(err, to.close())
}

func (s *Store) close() error { return s.Close() }

// absorb merges records, and waits for the disk.
func (s *Store) absorb(records []entry) (m Merged, err error) {
	for _, r := range records {
		if err := s.merge(r, &m); err != nil {
			return m, err
		}
	}
	return m, s.Flush()
}

// merge takes in a record of another map, by the rules that this one keeps. An entry of the outbox
// must come after its experience.
func (s *Store) merge(r entry, m *Merged) error {
	body := r.body()
	kind, name, _ := strings.Cut(r.Key, " ")
	var e *road.Experience
	o, encoded := parseExperienceBody(body)
	if kind += " "; kind == experiences {
		if e, _ = road.Decode(encoded); e == nil {
			m.Corrupt++
			return nil
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil || body == nil {
		return s.refusal
	}
	keep := false
	switch held := s.records.get(r.Key); kind {
	case experiences:
		added, err := s.add(e, o, false)
		if added {
			m.Added++
		} else {
			m.Known++
		}
		return err
	case forgottens:
		return s.forget(name, parseTombstone(body).generation)
	case exclusions:
		return s.exclude(name, true)
	case outboxes:
		h, _ := parseExperienceKey(parseOutboxBody(body))
		if keep = held == nil && s.records.get(h.key()) != nil; keep {
			s.announce(h.Tile)
		}
	case places:
		keep = held == nil && !s.Rules().forgetsReel(r.Key)
	case books:
		if held == nil {
			s.takeBook(r.Key, body, false)
		}
	case trips:
		keep = len(body) >= 4 && (held == nil || parseTripBody(body) > parseTripBody(held))
	case supersedings:
		id, _, _ := strings.Cut(name, " ")
		keep = held == nil && s.Rules().Generation(id) == 0
	}
	if keep {
		s.records.buffer.put(&change{key: r.Key, body: body})
	}
	return nil
}
