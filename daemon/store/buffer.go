package store

import (
	"slices"
	"strings"
)

// change is a record that waits to be written or, with a nil body, deleted. It is immutable.
type change struct {
	key  string
	body []byte

	// Of an experience, these say what to give up when the buffer is full.
	arrival uint64 // counts from 1
	outbox  string // its key in the outbox, if it was recorded here
}

// size includes a rough figure for the change itself.
func (c *change) size() int { return len(c.key) + len(c.body) + len(c.outbox) + 80 }

// buffer holds the latest change to each key, in the order of the keys.
type buffer struct {
	changes []*change
	size    int // in bytes
}

func (b *buffer) search(key string) (int, bool) {
	return slices.BinarySearchFunc(b.changes, key, func(c *change, key string) int { return strings.Compare(c.key, key) })
}

// get returns the change to a key, or nil.
func (b *buffer) get(key string) *change {
	if i, found := b.search(key); found {
		return b.changes[i]
	}
	return nil
}

// under returns the changes whose keys have a prefix, from some key on. They are valid until the buffer changes.
func (b *buffer) under(prefix, from string) []*change {
	first, _ := b.search(max(prefix, from))
	end, _ := b.search(prefix + "\xff")
	return b.changes[min(first, end):end]
}

func (b *buffer) put(c *change) {
	b.size += c.size()
	if i, found := b.search(c.key); found {
		b.size -= b.changes[i].size()
		b.changes[i] = c
	} else {
		b.changes = slices.Insert(b.changes, i, c)
	}
}

// forget drops the change to a key, if there is one.
func (b *buffer) forget(key string) {
	if i, found := b.search(key); found {
		b.size -= b.changes[i].size()
		b.changes = slices.Delete(b.changes, i, i+1)
	}
}

// discard drops every change that is done.
func (b *buffer) discard(done func(*change) bool) {
	var rest buffer
	for _, c := range b.changes {
		if !done(c) {
			rest.put(c)
		}
	}
	*b = rest
}
