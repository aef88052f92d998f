package record

import (
	"math"
	"strconv"

	"roadforce/actuators"
	"roadforce/daemon/control"
	"roadforce/sensors"
)

// Tick is what the loop knew and did at one moment. Its reading has passed the controller's screen.
type Tick struct {
	Reading sensors.Reading
	Status  control.Status
	Guard   actuators.State
	Command actuators.Command
}

// header states every unit, so that a reader infers none. It ends with a column that a reader
// ignores, so a row that is cut short either lacks fields or has lost nothing that counts.
const header = "t_s,signed_throttle_fraction,lat_deg,lon_deg,accuracy_m,fix_speed_m_s,fix_course_deg," +
	"speed_m_s,rpm,power_w,armed,go,live_target_m_s,estimate_m_s,target_m_s," +
	"command,aim_m_s2,map_m_s2,drag_m_s2,feedback_m_s2,guard,phase,reason,brake_hidden_fraction,advice\n"

// longestRow is more bytes than a row can take.
const longestRow = 1024

// row is a tick, a fix, or both.
type row struct {
	time     float64
	tick     *Tick
	fix      *sensors.Fix
	throttle sensors.Value
}

func (r *row) append(line []byte) []byte {
	unknown := math.NaN()
	// number adds a field, which is empty unless it is present and of a size that a sensor could give.
	number := func(present bool, v float64, decimals int) {
		if scale := math.Pow10(decimals); present && math.Abs(v) < 1e10 {
			line = strconv.AppendFloat(line, math.Round(v*scale)/scale+0, 'f', -1, 64)
		}
		line = append(line, ',')
	}
	number(true, r.time, 6)
	number(r.throttle.Known, max(-1, min(1, r.throttle.V)), 4)

	f, fixed := r.fix, r.fix != nil
	if !fixed {
		f = &sensors.Fix{}
	}
	number(fixed, f.Lat, 9)
	number(fixed, f.Lon, 9)
	number(fixed, f.Accuracy.Or(unknown), 3)
	number(fixed, f.Speed.Or(unknown), 3)
	number(fixed, f.Course.Or(unknown), 1)

	t, ticked := r.tick, r.tick != nil
	if !ticked {
		t = &Tick{}
	}
	in, s := &t.Reading, &t.Status
	number(ticked, in.WheelSpeed.Or(unknown), 4)
	number(ticked, in.RPM.Or(unknown), 0)
	number(ticked, in.Power.Or(unknown), 2)
	number(ticked, actuators.Bit(in.Armed), 0)
	number(ticked, actuators.Bit(in.Go), 0)
	number(ticked, in.TargetSpeed.Or(unknown), 3)
	number(ticked, s.Speed, 3)
	number(ticked, s.Target, 3)
	number(t.Command.Driving, t.Command.Throttle, 4)
	for _, part := range [...]float64{s.Parts.Aim, s.Parts.Map, s.Parts.Drag, s.Parts.Feedback} {
		number(ticked && (t.Guard == actuators.Armed || !math.IsNaN(s.Advice)), part, 3)
	}
	line = append(line, string(t.Guard)+","+string(s.Phase)+","+string(s.Reason)+","...)
	number(ticked, actuators.Bit(in.BrakeHidden), 0)
	number(ticked, s.Advice, 4)
	return append(line[:len(line)-1], '\n')
}
