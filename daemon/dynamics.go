package daemon

import (
	"math"

	"roadforce/config"
	"roadforce/mechanisms/care"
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
	// Care is absent unless the vehicle is on a route that it keeps rules for.
	Care *careMessage `json:"care,omitempty"`
}

type careMessage struct {
	Mode config.CareMode `json:"mode"`
	Legs []legMessage    `json:"legs"`
}

// legMessage has its distances from where the vehicle is.
type legMessage struct {
	From  *float64 `json:"from_m"`
	To    *float64 `json:"to_m"`
	Pace  string   `json:"pace"`
	Share float64  `json:"share"`
	Why   string   `json:"why"`
	*ruleMessage
}

type ruleMessage struct {
	Rule  string  `json:"rule"`
	Gain  float64 `json:"gain"`
	Error float64 `json:"error"`
	care.Evidence
}

func newCareMessage(cfg *config.Config, t *tick, advice *care.Advice) *careMessage {
	const most = 8
	if advice == nil || !t.Status.Located {
		return nil
	}
	m, here := &careMessage{Mode: cfg.Care.Mode}, advice.Along(t.Status.Distance)
	for _, l := range advice.Legs[:min(most, len(advice.Legs))] {
		leg := legMessage{From: rounded(max(0, l.From-here), 1), To: rounded(max(0, l.To-here), 1), Pace: care.Normal, Share: 1, Why: l.Why()}
		if l.Careful {
			leg.Pace, leg.Share = care.Careful, cfg.Care.Pace
		}
		if r := l.Rule; r != nil {
			leg.ruleMessage = &ruleMessage{r.Condition.String(), r.Gain, r.Error, r.Evidence}
		}
		m.Legs = append(m.Legs, leg)
	}
	return m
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
