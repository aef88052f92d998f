package store

import (
	"bytes"
	"fmt"
)

// records is the file as it will be after the next flush: one sorted set of keys and bodies.
type records struct {
	file    *file  // nil if there is none
	buffer  buffer // overrides the file
	writing buffer // a copy of the buffer, while a flush is writing it
}

// scan visits the records whose keys have a prefix, in order, until visit returns false.
// A body is nil if it is corrupt, and is valid only during the visit, which must change
// nothing. If the file cannot be read, it still visits what is buffered.
func (r *records) scan(prefix string, visit func(key string, body []byte) bool) (err error) {
	buffered, more := r.buffer.under(prefix), true
	visitBuffered := func() {
		if c := buffered[0]; c.body != nil {
			more = visit(c.key, c.body)
		}
		buffered = buffered[1:]
	}
	if r.file != nil {
		err = r.file.scan(prefix, func(key string, body []byte) bool {
			for more && len(buffered) > 0 && buffered[0].key <= key {
				visitBuffered()
			}
			if more && r.buffer.get(key) == nil {
				more = visit(key, body)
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
	_ = r.scan(key, func(first string, body []byte) bool {
		if first == key {
			found = bytes.Clone(body)
		}
		return false
	})
	return found
}

// keys returns the first keys that have a prefix, up to limit.
func (r *records) keys(prefix string, limit int) (keys []string, err error) {
	err = r.scan(prefix, func(key string, _ []byte) bool {
		if len(keys) < limit {
			keys = append(keys, key)
		}
		return len(keys) < limit
	})
	return keys, err
}

// count returns how many keys have a prefix, as far as they can be read.
func (r *records) count(prefix string) (n int) {
	_ = r.scan(prefix, func(string, []byte) bool {
		n++
		return true
	})
	return n
}

// delete removes a record. One that never reached the file leaves nothing to write.
func (r *records) delete(key string) {
	r.buffer.forget(key)
	if r.writing.get(key) != nil || r.inFile(key) {
		r.buffer.put(&change{key: key})
	}
}

func (r *records) inFile(key string) (found bool) {
	if r.file != nil {
		// A file that cannot be read cannot be written either.
		_ = r.file.scan(key, func(first string, _ []byte) bool {
			found = first == key
			return false
		})
	}
	return found
}

func corrupt(key string) error {
	return fmt.Errorf("%w: record %.200q is missing or fails its checksum", ErrCorrupt, key)
}
