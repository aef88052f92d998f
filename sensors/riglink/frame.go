// Package riglink joins the daemon to a simulator or a test bench, over a Unix socket.
// For each tick the rig sends one line of JSON and waits for one line back.
// docs/rig.md describes the protocol.
package riglink

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"

	"roadforce/sensors"
	"roadforce/sensors/camera"
)

// Frame is one tick, from the rig to the daemon. A nil field is absent.
type Frame struct {
	Time        *float64        `json:"t"`
	Armed       bool            `json:"armed"`
	Go          bool            `json:"go,omitempty"`
	WheelSpeed  *float64        `json:"wheel_speed,omitempty"`
	Throttle    *float64        `json:"throttle,omitempty"`
	RPM         *float64        `json:"rpm,omitempty"`
	Power       *float64        `json:"power,omitempty"`
	TargetSpeed *float64        `json:"target_speed,omitempty"`
	Fix         *Fix            `json:"fix,omitempty"`
	Image       json.RawMessage `json:"image,omitempty"`
}

// Picture decodes the frame's image, which is a picture's file in base64. That is slow, and is for whoever needs it.
func (f *Frame) Picture() (*image.Gray, error) {
	var file []byte
	if err := json.Unmarshal(f.Image, &file); err != nil {
		return nil, fmt.Errorf(`"image" is not base64 text: %w`, err)
	}
	return camera.Decode(file)
}

// HasPicture tells whether the frame has an image.
func (f *Frame) HasPicture() bool { return f.Image != nil && string(f.Image) != "null" }

// Fix is a position, with the time at which it was true.
type Fix struct {
	Time     *float64 `json:"t"`
	Lat      *float64 `json:"lat"`
	Lon      *float64 `json:"lon"`
	Speed    *float64 `json:"speed,omitempty"`
	Course   *float64 `json:"course,omitempty"`
	Accuracy *float64 `json:"accuracy,omitempty"`
}

// Answer is the daemon's reply to a Frame.
type Answer struct {
	// Throttle is nil whenever the daemon is not driving.
	Throttle *float64 `json:"throttle"`
	// Error says why the frame was not understood.
	Error string `json:"error,omitempty"`
}

// Reading returns what the frame says. A fix with no position is no fix.
func (f *Frame) Reading() (sensors.Reading, error) {
	if f.Time == nil {
		return sensors.Reading{}, errors.New(`"t" is missing`)
	}
	r := sensors.Reading{
		Time: *f.Time, Epoch: sensors.Measured(0), Armed: f.Armed, Go: f.Go,
		WheelSpeed: sensors.Optional(f.WheelSpeed), Throttle: sensors.Optional(f.Throttle),
		RPM: sensors.Optional(f.RPM), Power: sensors.Optional(f.Power), TargetSpeed: sensors.Optional(f.TargetSpeed),
	}
	r.BrakeHidden = !r.Throttle.Known
	if x := f.Fix; x != nil && x.Lat != nil && x.Lon != nil {
		r.HasFix = true
		r.Fix = sensors.Fix{
			Time: sensors.Optional(x.Time).Or(r.Time), Lat: *x.Lat, Lon: *x.Lon,
			Speed: sensors.Optional(x.Speed), Course: sensors.Optional(x.Course), Accuracy: sensors.Optional(x.Accuracy),
		}
	}
	return r, nil
}

// NewFrame is the inverse of Reading, for the rig's end of the link.
func NewFrame(r sensors.Reading) Frame {
	f := Frame{
		Time: &r.Time, Armed: r.Armed, Go: r.Go,
		WheelSpeed: field(r.WheelSpeed), Throttle: field(r.Throttle),
		RPM: field(r.RPM), Power: field(r.Power), TargetSpeed: field(r.TargetSpeed),
	}
	if x := &r.Fix; r.HasFix {
		f.Fix = &Fix{Time: &x.Time, Lat: &x.Lat, Lon: &x.Lon, Speed: field(x.Speed), Course: field(x.Course), Accuracy: field(x.Accuracy)}
	}
	return f
}

func field(v sensors.Value) *float64 {
	if !v.Known {
		return nil
	}
	return &v.V
}
