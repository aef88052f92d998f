// Package nmea turns the bytes of a satellite receiver that speaks NMEA 0183 into fixes.
//
// It takes any talker, passes over noise and damaged sentences, and merges the sentences
// of one epoch into one fix. Its Decoder has no clock and no device, and allocates nothing.
package nmea

import (
	"encoding/hex"

	"roadforce/sensors"
)

// MaxSentence is the length of the longest sentence, in bytes between $ and the line's end.
// The standard allows 79, which receivers exceed to give more decimals.
const MaxSentence = 160

const day = 24 * 3600 // s

// Fix is a position on the receiver's clock.
type Fix struct {
	sensors.Fix
	// Dated says that Time is Unix time. Until the receiver gives a date, Time counts
	// from the midnight, in UTC, before the first fix.
	Dated bool
	// Arrived is the decoder's Clock when the fix's first sentence began.
	Arrived float64
}

// Decoder follows one receiver. The zero Decoder is ready.
type Decoder struct {
	// Damaged counts the sentences that were cut short, had a wrong checksum or none, or
	// made no sense. Noise that holds a $ counts too.
	Damaged int
	// Intact counts the others.
	Intact int
	// Clock is for a caller that wants to know when a fix arrived.
	Clock float64

	text   [MaxSentence]byte
	length int
	inside bool    // a sentence has begun
	began  float64 // by Clock

	epoch    epoch
	midnight float64 // the start of the last fix's day
	last     float64 // the last fix's time of day
	dated    bool
}

// Decode consumes data, which may be split anywhere, until a fix is complete, and returns
// what is left. A fix is complete when the next epoch begins.
func (d *Decoder) Decode(data []byte) (fix Fix, rest []byte, ok bool) {
	for i, c := range data {
		switch {
		case c == '$':
			d.abandon()
			d.inside, d.length, d.began = true, 0, d.Clock
		case !d.inside:
		case c == 'P' && d.length == 0: // a maker's own, which may break every rule, or be called PGRMC
			d.inside = false
		case c < ' ' || c > '~' || d.length == MaxSentence:
			d.abandon()
		default:
			d.text[d.length] = c
			if d.length++; d.length < len("*hh") || d.text[d.length-len("*hh")] != '*' {
				continue
			}
			d.inside = false
			if fix, ok = d.take(d.text[:d.length]); ok {
				return fix, data[i+1:], true
			}
		}
	}
	return Fix{}, nil, false
}

// Flush completes the current epoch without waiting for the next, as when the data ends or
// the line falls quiet. An epoch gives at most one fix, whatever follows.
func (d *Decoder) Flush() (Fix, bool) {
	e := &d.epoch
	if !e.placed || e.void || e.given {
		return Fix{}, false
	}
	e.given = true
	// Only an epoch with a fix may move the calendar: a receiver that is searching invents dates.
	if e.midnight.Known {
		d.midnight, d.dated = e.midnight.V, true
	} else if e.time.V < d.last-day/2 {
		d.midnight += day
	}
	d.last = e.time.V
	return Fix{Dated: d.dated, Arrived: e.arrived, Fix: sensors.Fix{
		Time: d.midnight + e.time.V, Lat: e.lat, Lon: e.lon, Speed: e.speed, Course: e.course, Accuracy: e.accuracy(),
	}}, true
}

func (d *Decoder) abandon() {
	if d.inside {
		d.inside = false
		d.Damaged++
	}
}

// take adds a sentence to its epoch, and returns the fix of the epoch that it ends.
func (d *Decoder) take(sentence []byte) (fix Fix, ok bool) {
	body, intact := verify(sentence)
	var r report
	if intact {
		r, intact = parse(body)
	}
	if !intact {
		d.Damaged++
		return Fix{}, false
	}
	d.Intact++
	// A receiver that has restarted sends void sentences with no time.
	if (r.time.Known || r.void) && r.time != d.epoch.time {
		fix, ok = d.Flush()
		d.epoch = epoch{report: report{time: r.time}, arrived: d.began}
	}
	d.epoch.merge(&r)
	return fix, ok
}

// verify returns what comes before a sentence's checksum, which is the XOR of those bytes.
func verify(sentence []byte) (body []byte, ok bool) {
	body, digits := sentence[:len(sentence)-len("*hh")], sentence[len(sentence)-len("hh"):]
	var sum [1]byte
	if _, err := hex.Decode(sum[:], digits); err != nil {
		return nil, false
	}
	for _, c := range body {
		sum[0] ^= c
	}
	return body, sum[0] == 0
}
