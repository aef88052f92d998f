package daemon

import (
	"math"

	"roadforce/actuators"
	"roadforce/daemon/control"
	"roadforce/mechanisms/vehicle"
)

// stateMessage is the payload of the state topic. Unknown values are null.
type stateMessage struct {
	Time   float64        `json:"t"`
	Phase  control.Phase  `json:"phase"`
	Reason control.Reason `json:"reason,omitempty"`

	Lat      *float64 `json:"lat"`
	Lon      *float64 `json:"lon"`
	ByCamera bool     `json:"by_camera,omitempty"`
	Distance *float64 `json:"distance_m"`
	Speed    *float64 `json:"speed"`
	Target   *float64 `json:"target_speed"`
	Throttle *float64 `json:"throttle"`
	Command  *float64 `json:"command"`
	Advice   *float64 `json:"advice"`
	Sliding  bool     `json:"sliding"`

	Parts struct {
		Aim      *float64 `json:"aim"`
		Map      *float64 `json:"map"`
		Drag     *float64 `json:"drag"`
		Feedback *float64 `json:"feedback"`
	} `json:"parts_m_s2"`
	Map struct {
		Road   *float64 `json:"road_m_s2"`
		Sigma  *float64 `json:"sigma_m_s2"`
		Passes int      `json:"passes"`
		Trust  *float64 `json:"trust"`
	} `json:"map"`
	Calibration vehicle.Calibration `json:"calibration"`
}

func newStateMessage(t *tick) stateMessage {
	s := &t.Status
	m := stateMessage{
		Time: t.Reading.Time + t.Reading.Epoch.Or(0), Phase: s.Phase, Reason: s.Reason,
		Speed: rounded(s.Speed, 3), Target: rounded(s.Target, 3), Throttle: rounded(t.Reading.Throttle.Or(math.NaN()), 4),
		Advice: rounded(s.Advice, 4), Sliding: s.Traction.Sliding, ByCamera: s.ByCamera, Calibration: s.Calibration.Rounded(),
	}
	if s.HasPose {
		at := s.Pose.At.LatLon()
		m.Lat, m.Lon = rounded(at.Lat, 8), rounded(at.Lon, 8)
	}
	if s.Located {
		m.Distance = rounded(s.Distance, 3)
	}
	if t.Command.Driving {
		m.Command = rounded(t.Command.Throttle, 4)
	}
	if t.Guard == actuators.Armed || m.Advice != nil {
		m.Parts.Aim, m.Parts.Map = rounded(s.Parts.Aim, 3), rounded(s.Parts.Map, 3)
		m.Parts.Drag, m.Parts.Feedback = rounded(s.Parts.Drag, 3), rounded(s.Parts.Feedback, 3)
	}
	if m.Map.Passes = s.Road.Passes; s.Road.Known() {
		m.Map.Road, m.Map.Sigma, m.Map.Trust = rounded(s.Road.Road, 3), rounded(s.Road.Sigma, 3), rounded(s.Trust, 3)
	}
	return m
}

// rounded returns x to some decimals, or nil if it is not a number that JSON can hold.
func rounded(x float64, decimals int) *float64 {
	scale := math.Pow10(decimals)
	if x = math.Round(x*scale) / scale; math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}
