package road

import (
	"errors"
	"math"
	"slices"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

const (
	// standing is the speed in m/s below which friction may be holding the vehicle.
	standing = 0.05
	// parked is how long a vehicle stands, in seconds, before what it has is shared.
	parked = 10.0
	// briefestContext keeps a context that flickers from cutting a trip to shreds, in seconds.
	briefestContext = 20.0
	// leadIn is how many samples from before a start are kept, to show what the actuator was doing.
	leadIn = 3
)

// Trip describes a drive to a Recorder.
type Trip struct {
	Name       string
	Revision   int
	Generation int64
	Spec       vehicle.Spec
	// Cell is the finest detail worth keeping, in metres.
	Cell float64
	// Site is where experiences may be shared from. They are cut at its edge.
	Site *geo.Area
	// Context is what holds at its start.
	Context Context
}

// Recorder cuts one trip into experiences. What it returns depends on nothing but what it
// was given, so the same log always yields the same bytes.
type Recorder struct {
	trip    Trip
	sampler sampler
	part    int

	open      []placed
	tile      geo.Tile
	private   bool
	context   Context // of the open experience
	hearsay   hearsay
	automatic bool
	travelled float64
	farthest  float64 // from the first sample
	stood     float64 // seconds

	finished []*Experience
	err      error
}

// NewRecorder starts a trip.
func NewRecorder(trip Trip) *Recorder {
	return &Recorder{trip: trip, sampler: newSampler(trip.Cell)}
}

// Add takes the next tick, and returns any experiences that it completes. An error
// means that one was physically impossible and is lost; the trip can go on.
func (r *Recorder) Add(o Observation) ([]*Experience, error) {
	if r.trip.Context = r.hearsay.settle(r.trip.Context, o.Time); r.travelled < r.trip.Cell {
		r.context = r.trip.Context
	}
	r.sampler.add(o, r.append)
	return r.collect()
}

// SetContext says what holds from now on. A change of anything but a number counts once it has lasted
// a few seconds, and then soon ends the open experience. A number counts by its median over half a minute.
func (r *Recorder) SetContext(c Context) {
	if r.part == 0 && r.travelled < r.trip.Cell {
		r.trip.Context, r.context = c, c
	}
	r.hearsay.hear(c, r.trip.Context)
}

// SetAutomatic notes that the daemon has driven in this tick.
func (r *Recorder) SetAutomatic() { r.automatic = true }

// Flush completes the open experience, as at the end of a trip.
func (r *Recorder) Flush() ([]*Experience, error) {
	r.cut()
	return r.collect()
}

func (r *Recorder) collect() ([]*Experience, error) {
	finished, err := r.finished, r.err
	r.finished, r.err = nil, nil
	return finished, err
}

func (r *Recorder) append(p placed) {
	private := r.trip.Site != nil && !r.trip.Site.Contains(onWire(p.At).Point())
	if len(r.open) > 0 && (p.broken || private != r.private || r.ends(p)) {
		r.cut()
	}
	if len(r.open) == 0 {
		r.tile, r.private, r.context = geo.TileAt(p.At.LatLon()), private, r.trip.Context
	}
	r.open = append(r.open, p)
	r.farthest = max(r.farthest, p.At.Distance(r.open[0].At))

	speed := math.Abs(p.WheelSpeed)
	if r.travelled > 0 && disagree(speed, p.GroundSpeed) && p.GroundSpeed > speed+1 {
		speed = p.GroundSpeed // on locked wheels
	}
	if speed >= standing {
		r.travelled, r.stood = r.travelled+speed*p.duration, 0
		return
	}
	r.stood += p.duration
	if r.travelled == 0 && len(r.open) > leadIn {
		r.open = slices.Delete(r.open, 0, 1)
		r.open[0].broken, r.farthest = true, 0
		r.tile = geo.TileAt(r.open[0].At.LatLon())
	}
}

// ends tells whether the open experience should end before p.
func (r *Recorder) ends(p placed) bool {
	// A vehicle that has turned back may be on a loop, and will want this lap for the next.
	turnedBack := r.farthest > 8*r.trip.Cell+4*p.accuracy && p.At.Distance(r.open[0].At) < 0.8*r.farthest
	outdated := p.Time-r.open[0].Time >= briefestContext && !r.context.sameWords(r.trip.Context)
	if turnedBack || outdated || len(r.open) == MaxSamples || (r.stood >= parked && r.travelled > 0) {
		return true
	}
	at := p.At.LatLon()
	return geo.TileAt(at) != r.tile && !slices.Contains(geo.TilesAround(at, TileMargin), r.tile)
}

// cut closes the open experience. Part numbers skip one wherever the trip is broken.
func (r *Recorder) cut() {
	open, travelled, automatic := r.open, r.travelled, r.automatic
	r.open, r.travelled, r.farthest, r.automatic = r.open[:0], 0, 0, false
	if len(open) == 0 {
		return
	}
	r.part++
	if open[0].broken {
		r.part++
	}
	if travelled < r.trip.Cell {
		return
	}

	start := open[0].Time - open[0].duration
	header := Header{Spec: r.trip.Spec, Calibration: r.sampler.last.Calibration.Rounded(), Trip: r.trip.Name, Part: r.part}
	header.Revision, header.Generation, header.Private = r.trip.Revision, r.trip.Generation, r.private
	header.Context, header.Automatic = r.context, automatic
	header.Start = Date(math.Round((r.sampler.last.Epoch+start)*1e3) / 1e3)
	samples := make([]Sample, len(open))
	for i, p := range open {
		samples[i] = p.Sample
		samples[i].Time -= start
		header.Accuracy += p.accuracy / float64(len(open))
	}
	header.Accuracy = max(bestAccuracy, math.Round(header.Accuracy*1e3)/1e3)
	e, err := New(header, samples)
	if err != nil {
		r.err = errors.Join(r.err, err)
		return
	}
	r.finished = append(r.finished, e)
}
