package store

import (
	"bytes"
	"fmt"
	"unsafe"

	"roadforce/mechanisms/road"
)

// generationSize, in bytes, holds about forty of the longest experiences.
const generationSize = 4 << 20

// cache remembers the experiences that were used lately, by key, because a vehicle that
// laps a tile needs the same ones after every lap, and decoding costs far more than reading.
// When the young generation is full it becomes the old one.
type cache struct {
	young, old map[string]*road.Experience
	size       int // of young
}

// decode returns the experience in a record.
func (c *cache) decode(key string, body []byte) (*road.Experience, error) {
	if body == nil {
		return nil, corrupt(key)
	}
	if e := c.young[key]; e != nil {
		return e, nil
	}
	e := c.old[key]
	if e == nil {
		var err error
		_, encoded := parseExperienceBody(body)
		if e, err = road.Decode(bytes.Clone(encoded)); err != nil {
			return nil, fmt.Errorf("%w: record %q: %w", ErrCorrupt, key, err)
		}
	}
	c.add(key, e)
	return e, nil
}

func (c *cache) add(key string, e *road.Experience) {
	if c.young == nil || c.size > generationSize {
		*c = cache{young: map[string]*road.Experience{}, old: c.young}
	}
	c.young[key] = e
	c.size += len(e.Bytes()) + len(e.Samples)*int(unsafe.Sizeof(road.Sample{}))
}
