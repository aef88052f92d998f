package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"roadforce/mechanisms/care"
)

// Book returns what a vehicle has learnt about taking care, without what is forgotten. If there is none,
// or with an error, the book is empty.
func (s *Store) Book(vehicle string) (*care.Book, error) {
	s.mu.Lock()
	body := s.records.get(books + vehicle)
	s.mu.Unlock()
	book, _, err := s.decodeBook(vehicle, body)
	return book, err
}

// decodeBook also tells whether the body held anything that is forgotten.
func (s *Store) decodeBook(owner string, body []byte) (book *care.Book, outdated bool, err error) {
	const largest = 256 << 20 // bytes: every passage with a full context
	if book = (&care.Book{}); body == nil {
		return book, false, nil
	}
	text, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(text, largest)).Decode(book)
	}
	if err != nil {
		return &care.Book{}, true, fmt.Errorf("%w: the book of care: %w", ErrCorrupt, err)
	}
	return book, s.Rules().purge(owner, book), nil
}

// purge drops what is forgotten from a vehicle's book, and tells whether there was any.
func (r *Rules) purge(owner string, book *care.Book) bool {
	n := len(book.Decisions)
	book.Decisions = slices.DeleteFunc(book.Decisions, func(d care.Decision) bool { return d.Generation < r.Generation(owner) })
	return book.Drop(r.forgetsPassage) || len(book.Decisions) < n
}

func (r *Rules) forgetsPassage(p *care.Passage) bool {
	return p == nil || p.Generation < r.Generation(p.Vehicle)
}

// Refuses tells whether a passage is forgotten, or of a vehicle that is excluded.
func (r *Rules) Refuses(p *care.Passage) bool { return r.forgetsPassage(p) || r.Excludes(p.Vehicle) }

func encodeBook(book *care.Book) ([]byte, error) {
	var body bytes.Buffer
	text := gzip.NewWriter(&body)
	err := errors.Join(json.NewEncoder(text).Encode(book), text.Close())
	return body.Bytes(), err
}

// KeepBook replaces a vehicle's book, from which it first drops what is forgotten.
func (s *Store) KeepBook(vehicle string, book *care.Book) error {
	for {
		rules := s.Rules()
		rules.purge(vehicle, book)
		body, err := encodeBook(book)
		s.mu.Lock()
		current := rules == s.Rules() // or an order came meanwhile, and its erasing may be over
		if err = errors.Join(err, s.refusal); err == nil && current {
			s.records.buffer.put(&change{key: books + vehicle, body: body})
		}
		if s.mu.Unlock(); err != nil || current {
			return err
		}
	}
}

// takeBook puts a book's body under a key, without what is forgotten. If it is there already, only a change is written.
func (s *Store) takeBook(key string, body []byte, there bool) {
	book, outdated, _ := s.decodeBook(strings.TrimPrefix(key, books), body) // one that cannot be read is of no use to anyone
	if outdated {
		body, _ = encodeBook(book) // it was JSON a moment ago
	}
	if outdated || !there {
		s.records.buffer.put(&change{key: key, body: body})
	}
}
