package road

import "roadforce/mechanisms/geo"

// Window is a few seconds of a pass that was kept out of a map, beside what that map says of them. All are means, in m/s².
type Window struct {
	// Along is where on the trial's path, and Seconds how long it was.
	Along, Seconds float64
	// Accel is how the speed changed. Effort and Drag are the vehicle's own forces, by its data sheet.
	Accel, Effort, Drag float64
	// Road is the map. Motion is a map that was fitted to the same passes, but with no engine or brake.
	Road, Motion float64
}

// Trial is an unbroken drive forward that was kept out of a map. It has windows only where the map
// is known, and so are all of the vehicle's own forces.
type Trial struct {
	*Profile
	Windows []Window
}

// HoldOut tries some experiences against a library that lacks them.
func HoldOut(experiences []*Experience, cell float64, others Library) (trials []Trial) {
	for _, t := range join(experiences) {
		if t.newest.use.NoRoad { // the map is not meant for it
			continue
		}
		t.read()
		t.forward(cell, func(first int, path *geo.Path, along []float64) {
			trials = append(trials, t.try(first, path, along, cell, others))
		})
	}
	return trials
}

// Longest returns the path of the longest unbroken drive forward in some experiences, or nil.
func Longest(experiences []*Experience, cell float64) (longest *geo.Path) {
	for _, t := range join(experiences) {
		t.forward(cell, func(_ int, path *geo.Path, _ []float64) {
			if longest == nil || path.Length() > longest.Length() {
				longest = path
			}
		})
	}
	return longest
}

// forward visits each stretch between two reversals: its first sample, its path, and how far along that each sample is.
func (t *track) forward(cell float64, visit func(first int, path *geo.Path, along []float64)) {
	for first, end := 0, 0; first < len(t.samples); first = end + 1 {
		for end = first; end < len(t.samples) && t.samples[end].WheelSpeed > -standing; {
			end++
		}
		if path, along := trace(t.samples[first:end], t.accuracy, cell); path != nil {
			visit(first, path, along)
		}
	}
}

func (t *track) try(first int, path *geo.Path, along []float64, cell float64, others Library) Trial {
	// A window is long enough that the noise of a phone's speed does not drown the road.
	const seconds = 4
	blind := NewSurvey(path, cell)
	blind.engineless = true
	trial, motion := Trial{Profile: NewSurvey(path, cell).Cover(0, path.Length(), others)}, blind.Cover(0, path.Length(), others)
	var w Window
	for i, began := 1, 0.0; i < len(along); i++ {
		a, b, s := &t.motion[first+i-1], &t.motion[first+i], &t.samples[first+i-1]
		here := path.Project(s.At, along[i-1], 4*max(cell, t.accuracy)).Along
		if w.Seconds == 0 {
			began = s.Time
		}
		if road, moved := trial.At(here), motion.At(here); a.telling && b.telling && road.Known() && moved.Known() {
			dt := (a.duration + b.duration) / 2
			w.Along, w.Seconds, w.Road, w.Motion = w.Along+here*dt, w.Seconds+dt, w.Road+road.Road*dt, w.Motion+moved.Road*dt
			w.Accel += b.speed - a.speed
			w.Effort += a.drive.rise + b.drive.fall - a.brake.rise - b.brake.fall
			w.Drag += a.drag.rise + b.drag.fall
		}
		if t.samples[first+i].Time-began < seconds {
			continue
		}
		if n := w.Seconds; n >= seconds/2 {
			trial.Windows = append(trial.Windows, Window{w.Along / n, n, w.Accel / n, w.Effort / n, w.Drag / n, w.Road / n, w.Motion / n})
		}
		w = Window{}
	}
	return trial
}

// forgetEngine has a track show nothing but how it moved.
func (t *track) forgetEngine() {
	for i, m := range t.motion {
		t.motion[i] = motion{duration: m.duration, speed: m.speed, odometer: m.odometer, drag: m.drag, telling: m.telling}
	}
	t.speedNoise = t.measureSpeedNoise()
}
