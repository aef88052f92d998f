// Package live is the local socket on which other software on the vehicle gives a target speed,
// a go, its own position or the arming input. docs/live.md describes the protocol.
package live

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"roadforce/sensors"
)

const (
	// Life is how long an input holds without being repeated, in seconds.
	Life = 1.0
	// oldestFix is the greatest age that the controller can use, in seconds.
	oldestFix = 2.0
	// Farthest keeps a flat frame within a metre of the globe, in metres.
	Farthest = 50e3
	fastest  = 150 // m/s
)

// Options say what a socket takes beside a target and a go.
type Options struct {
	Arming, Position bool
	// Frame names the local frame, if there is one, and Locate turns a place and a yaw in it into
	// a latitude, a longitude and a course.
	Frame  string
	Locate func(x, y, yaw float64) (lat, lon, course float64)
}

// Inputs are the newest that any client has given.
type Inputs struct {
	Target, Armed sensors.Sample
	// Goes counts the times that go has turned true.
	Goes int
	Fix  sensors.Fix

	going sensors.Sample
}

type message struct {
	TargetSpeed *float64 `json:"target_speed"`
	Go          *bool    `json:"go"`
	Armed       *bool    `json:"armed"`
	Fix         *fix     `json:"fix"`
}

type fix struct {
	Lat      *float64 `json:"lat"`
	Lon      *float64 `json:"lon"`
	Course   *float64 `json:"course"`
	Frame    string   `json:"frame"`
	X        *float64 `json:"x"`
	Y        *float64 `json:"y"`
	Yaw      *float64 `json:"yaw"`
	Speed    *float64 `json:"speed"`
	Accuracy *float64 `json:"accuracy"`
	Age      float64  `json:"age"`
}

// take applies one line, which came at a time. A line with any fault changes nothing.
func (in *Inputs) take(line []byte, now float64, o *Options) error {
	var m message
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields() // a misspelt target must not pass for a sign of life
	switch err := decoder.Decode(&m); {
	case err != nil:
		return err
	case decoder.More():
		return errors.New("send one object a line")
	case m.TargetSpeed != nil && !(0 <= *m.TargetSpeed && *m.TargetSpeed <= fastest):
		return fmt.Errorf("target_speed must be from 0 to %d m/s", fastest)
	case m.Armed != nil && !o.Arming:
		return errors.New(`armed needs device = "live" under [arm]`)
	}
	if m.Fix != nil {
		f, err := m.Fix.resolve(now, o)
		if err != nil {
			return err
		}
		in.Fix = f
	}
	if m.TargetSpeed != nil {
		in.Target = sensors.Sample{V: *m.TargetSpeed, Time: now}
	}
	if m.Armed != nil {
		in.Armed = sensors.Flag(*m.Armed, now)
	}
	if m.Go != nil {
		if *m.Go && in.going.Within(Life, now).V == 0 {
			in.Goes++
		}
		in.going = sensors.Flag(*m.Go, now)
	}
	return nil
}

func (f *fix) resolve(now float64, o *Options) (sensors.Fix, error) {
	out := sensors.Fix{Time: now - f.Age, Speed: sensors.Optional(f.Speed), Accuracy: sensors.Optional(f.Accuracy)}
	global, local := cmp.Or(f.Lat, f.Lon, f.Course) != nil, cmp.Or(f.X, f.Y, f.Yaw) != nil || f.Frame != ""
	switch {
	case !o.Position:
		return out, errors.New(`a fix needs device = "live" under [position]`)
	case f.Age < 0 || f.Age > oldestFix:
		return out, fmt.Errorf("a fix's age must be from 0 to %g s", oldestFix)
	case out.Speed.V < 0 || out.Accuracy.V < 0:
		return out, errors.New("a fix's speed and accuracy cannot be negative")
	case !local && f.Lat != nil && f.Lon != nil:
		if math.Abs(*f.Lat) > 90 || math.Abs(*f.Lon) > 180 {
			return out, errors.New("a fix's lat is within ±90 degrees, and its lon within ±180")
		}
		out.Lat, out.Lon, out.Course = *f.Lat, *f.Lon, sensors.Optional(f.Course)
	case global || f.X == nil || f.Y == nil:
		return out, errors.New("a fix has either lat and lon, or frame, x and y")
	case o.Frame == "" || f.Frame != o.Frame:
		return out, fmt.Errorf("the fix's frame is %.64q, and [frame] name is %q", f.Frame, o.Frame)
	case math.Hypot(*f.X, *f.Y) > Farthest:
		return out, fmt.Errorf("a fix must lie within %g km of its frame's origin", Farthest/1000)
	default:
		out.Lat, out.Lon, out.Course.V = o.Locate(*f.X, *f.Y, sensors.Optional(f.Yaw).V)
		out.Course.Known = f.Yaw != nil
	}
	return out, nil
}
