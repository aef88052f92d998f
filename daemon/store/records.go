package store

import (
	"bytes"
	"fmt"
)

// source is a sorted set of records: a file, or the daemon that holds one.
type source interface {
	// scan visits the records whose keys have a prefix, in order from some key, until visit returns false.
	// A record is valid only during the visit, which must change nothing.
	scan(prefix, from string, visit func(entry) bool) error
	close() error
}

// entry is one record: a key and its value, which is a body or, if it is Sealed, has a checksum before that.
type entry struct {
	Key    string
	Value  []byte
	Sealed bool
}

// body is nil if the record is corrupt.
func (r entry) body() []byte {
	if r.Sealed {
		return unseal([]byte(r.Key), r.Value)
	}
	return r.Value
}

// records is the file as it will be after the next flush.
type records struct {
	source  source // nil if there is none
	buffer  buffer // overrides the source
	writing buffer // a copy of the buffer, while a flush is writing it
	copying bool   // to a new file, which may thus have any record
}

// scan is that of a source. If the file cannot be read, it still visits what is buffered.
func (r *records) scan(prefix, from string, visit func(entry) bool) (err error) {
	buffered, more := r.buffer.under(prefix, from), true
	visitBuffered := func() {
		if c := buffered[0]; c.body != nil {
			more = visit(entry{Key: c.key, Value: c.body})
		}
		buffered = buffered[1:]
	}
	if r.source != nil {
		err = r.source.scan(prefix, from, func(stored entry) bool {
			for more && len(buffered) > 0 && buffered[0].key <= stored.Key {
				visitBuffered()
			}
			if more && r.buffer.get(stored.Key) == nil {
				more = visit(stored)
			}
			return more
		})
	}
	for more && len(buffered) > 0 {
		visitBuffered()
	}
	return err
}

// get returns the body under a key, or nil if it is absent, corrupt or unreadable. To a
// writer those are all the same, and Tile and Flush report the faults.
func (r *records) get(key string) (found []byte) {
	_ = r.scan(key, "", func(first entry) bool {
		if first.Key == key {
			found = bytes.Clone(first.body())
		}
		return false
	})
	return found
}

// first returns the first key of a scan, if there is one.
func (r *records) first(prefix, from string) (key string, err error) {
	err = r.scan(prefix, from, func(first entry) bool {
		key = first.Key
		return false
	})
	return key, err
}

// keys returns those that have a prefix, as far as they can be read.
func (r *records) keys(prefix string) (keys []string) {
	_ = r.scan(prefix, "", func(next entry) bool {
		keys = append(keys, next.Key)
		return true
	})
	return keys
}

// delete removes a record, and tells whether there was one. One that never reached the file leaves nothing to write.
func (r *records) delete(key string) (existed bool) {
	first, _ := r.first(key, "")
	if first != key {
		return false
	}
	r.buffer.forget(key)
	// A file that cannot be read cannot be written either.
	if first, _ = r.first(key, ""); first == key || r.copying || r.writing.get(key) != nil {
		r.buffer.put(&change{key: key})
	}
	return true
}

func corrupt(key string) error {
	return fmt.Errorf("%w: record %.200q is missing or fails its checksum", ErrCorrupt, key)
}

// page is a copy of some records. Large work goes a page at a time, and holds no lock between two.
type page struct {
	Records []entry
	// Next is where the scan goes on, or empty at its end.
	Next string
}

const pageRecords, pageBytes = 512, 1 << 20

func readPage(scan func(prefix, from string, visit func(entry) bool) error, prefix, from string, limit int) (p page, err error) {
	size := 0
	err = scan(prefix, from, func(r entry) bool {
		// A damaged key may be out of order, and is no place to go on from.
		if (len(p.Records) >= limit || size >= pageBytes) && r.body() != nil {
			p.Next = r.Key
			return false
		}
		r.Value = bytes.Clone(r.Value)
		p.Records, size = append(p.Records, r), size+len(r.Value)
		return true
	})
	if p.Next != "" && p.Next <= from {
		return p, corrupt(p.Next)
	}
	return p, err
}

// pages visits every record whose key has a prefix, until visit fails.
func (s *Store) pages(prefix string, visit func([]entry) error) error {
	for from := ""; ; {
		p, err := s.page(prefix, from, pageRecords)
		if err == nil {
			err = visit(p.Records)
		}
		if from = p.Next; err != nil || from == "" {
			return err
		}
	}
}

func (s *Store) page(prefix, from string, limit int) (page, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.closed(); err != nil {
		return page{}, err
	}
	return readPage(s.records.scan, prefix, from, limit)
}
