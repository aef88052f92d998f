package daemon

import (
	"math"

	"roadforce/config"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

// dynamicsMessage is the payload of the dynamics topic. Unknown values are null.
type dynamicsMessage struct {
	Time  float64  `json:"t"`
	Speed *float64 `json:"speed"`
	// Model is the vehicle as it has proved to be, at this speed.
	Model struct {
		vehicle.Calibration
		MostDrive *float64 `json:"max_drive_m_s2"`
		MostBrake *float64 `json:"max_brake_m_s2"`
		Drag      *float64 `json:"drag_m_s2"`
		Lag       *float64 `json:"actuator_lag_s"`
		Delay     *float64 `json:"actuator_delay_s"`
	} `json:"model"`
	// Ahead has a value every Step, from where the vehicle is.
	Ahead struct {
		Step  float64    `json:"step_m"`
		Road  []*float64 `json:"road_m_s2"`
		Sigma []*float64 `json:"sigma_m_s2"`
		Grip  []*float64 `json:"grip"`
	} `json:"ahead"`
	Context map[string]any `json:"context"`
}

// newDynamicsMessage takes the map along the vehicle's path, or nil.
func newDynamicsMessage(cfg *config.Config, t *tick, profile *road.Profile) (m dynamicsMessage) {
	const points, seconds = 64, 10
	s, spec := &t.Status, &cfg.Vehicle
	at := vehicle.At(s.Speed)
	at.RPM = t.Reading.RPM.Or(math.NaN())
	m.Speed, m.Model.Calibration = rounded(s.Speed, 3), s.Calibration.Rounded()
	m.Model.MostDrive, m.Model.Drag = rounded(s.Calibration.DriveGain*spec.Drive(1, at), 3), rounded(spec.Drag(s.Speed), 3)
	if brake := spec.Brake(1, s.Speed); brake > 0 {
		m.Model.MostBrake = rounded(s.Calibration.BrakeGain*brake, 3)
	}
	m.Model.Lag, m.Model.Delay = rounded(s.Lag, 3), rounded(s.Delay, 3)

	a := &m.Ahead
	a.Step, a.Road, a.Sigma, a.Grip = cfg.Map.Cell, []*float64{}, []*float64{}, []*float64{}
	if cells := math.Ceil(seconds * s.Speed / points / cfg.Map.Cell); cells > 1 {
		a.Step *= cells
	}
	now := t.Reading.Time + t.Reading.Epoch.Or(math.NaN())
	for i := 0; profile != nil && i < points; i++ {
		along, path := s.Along+float64(i)*a.Step, profile.Path()
		if !path.Closed() && along > path.Length() || !cfg.Site.Contains(path.At(along)) {
			break
		}
		spot := spotAt(profile, along)
		a.Road, a.Sigma, a.Grip = append(a.Road, spot.Road), append(a.Sigma, spot.Sigma), append(a.Grip, rounded(profile.Grip(along).At(now), 3))
	}
	return m
}
