package daemon

import (
	"image"
	"math"

	"roadforce/daemon/control"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/place"
	"roadforce/mechanisms/road"
	"roadforce/sensors"
)

// reckoning is the error of dead reckoning, as a share of the distance.
const reckoning = 0.003

// spotter keeps what the camera sees by place and, on a route, turns what it recognises into fixes.
type spotter struct {
	*workshop
	route *geo.Path // nil if there is none

	last     tick
	odometer float64 // m, at the last tick
	// Of the last fix from the receiver, and of any kind: its time, and the odometer then.
	received, fixed sensors.Sample

	winder         *place.Winder // nil before the first tick
	generation     int64
	locator        *place.Locator // nil if no place is known on the route
	stale          bool           // the store has places that it lacks
	built, located float64        // the odometer as it was made, and at its last picture
	told           bool           // it knows what the receiver last said
}

func newSpotter(w *workshop, route *geo.Path) *spotter {
	return &spotter{workshop: w, route: route}
}

// step follows the loop.
func (s *spotter) step(t *tick) {
	if id := s.cfg.Vehicle.ID; t.First || s.winder == nil || s.db.Rules().Generation(id) != s.generation {
		s.endTrip()
		s.winder, s.generation = &place.Winder{Trip: TripName(), Spacing: s.cfg.Map.Spacing()}, s.db.Rules().Generation(id)
		s.received, s.fixed, s.locator, s.stale = sensors.Sample{}, sensors.Sample{}, nil, true
	} else {
		s.odometer += t.Status.Speed * max(0, min(1, t.Reading.Time-s.last.Reading.Time))
	}
	if s.last = *t; t.Reading.HasFix {
		f := &t.Reading.Fix
		if s.fixed = (sensors.Sample{V: s.odometerAt(f.Time), Time: f.Time}); !f.ByCamera {
			s.received, s.told = s.fixed, false
		}
	}
}

func (s *spotter) odometerAt(time float64) float64 {
	return s.odometer - s.last.Status.Speed*(s.last.Reading.Time-time)
}

func (s *spotter) endTrip() {
	if s.winder != nil && s.db.Rules().Generation(s.cfg.Vehicle.ID) == s.generation {
		s.keep(s.winder.Flush())
	}
}

// see takes a picture from some time on the loop's clock.
func (s *spotter) see(picture *image.Gray, time float64) {
	const oldest = 1.0 // s; the vehicle's speed has changed since then
	if s.winder == nil || math.Abs(s.last.Reading.Time-time) > oldest {
		return
	}
	here, learn := s.whereabouts(time)
	learn = learn && s.winder.Due(here.At)
	find := s.route != nil && !s.received.Within(control.Silence, s.last.Reading.Time).Known
	if !learn && !find {
		return
	}
	if here.Look = place.Describe(picture); find {
		s.find(&here.Look, time)
	}
	if learn {
		s.keep(s.winder.Add(here))
	}
}

// whereabouts tells where the vehicle was at some time, if that is known and it was going forward.
// On its route, the wheels carry it on where there is no fix.
func (s *spotter) whereabouts(time float64) (p place.Place, ok bool) {
	status, since := &s.last.Status, s.odometerAt(time)-s.fixed.V
	p.Speed, p.Accuracy = status.Speed, status.Pose.Accuracy+reckoning*math.Abs(since)
	if s.route != nil && status.Located {
		along := status.Along - (s.odometer - s.odometerAt(time))
		p.At, p.Heading = s.route.At(along), s.route.Heading(along, s.cfg.Map.Spacing())
	} else if status.HasPose && math.Abs(time-s.fixed.Time) < control.Silence {
		p.At, p.Heading = status.Pose.At.Move(status.Pose.Heading, since), status.Pose.Heading
	}
	return p, p.Heading.Known() && p.Speed > place.Slowest && p.Accuracy <= road.WorstAccuracy && !status.Traction.Sliding && !status.Blind && !status.OnTrial
}

func (s *spotter) keep(reel *place.Reel) {
	if reel == nil {
		return
	}
	kept, err := s.db.See(s.cfg.Vehicle.ID, reel, s.cfg.Map.Spacing())
	if s.faults.set(placesLost, err); kept {
		s.stale = true
		s.board.recorded.Store(true)
	}
}

// find hands the loop a fix, if the picture gives one.
func (s *spotter) find(look *place.Look, time float64) {
	status, odometer := &s.last.Status, s.odometerAt(time)
	// What it has just seen lies behind it, and is of use only on the next lap.
	if s.stale && (s.locator == nil || s.route.Closed() && odometer-s.built > s.route.Length()/2) {
		reels, err := s.db.Places(s.cfg.Vehicle.ID, road.Tiles(s.route)...)
		if err != nil {
			s.faults.set(storeCorrupt, err)
		}
		s.locator, s.stale, s.told, s.located = place.NewLocator(s.route, reels, s.cfg.Map.Spacing()), false, false, odometer
		s.built = odometer
	}
	if s.locator == nil {
		return
	}
	if !s.told && status.Located && !status.OnTrial {
		s.locator.Tell(status.Along-(s.odometer-odometer), status.Pose.Accuracy+10*reckoning*math.Abs(odometer-s.fixed.V))
		s.located = odometer
	}
	fix, found := s.locator.Step(look, odometer-s.located)
	if s.located, s.told = odometer, true; !found {
		return
	}
	// It has no speed of its own, or a dead wheel sensor would have a witness.
	at := s.route.At(fix.Along).LatLon()
	replace(s.queues.sightings, sensors.Fix{
		Time: time, Lat: at.Lat, Lon: at.Lon, Accuracy: sensors.Measured(fix.Accuracy), ByCamera: true, Trial: fix.Trial,
		Course: sensors.Measured(at.Course(s.route.Heading(fix.Along, s.cfg.Map.Spacing()))),
	})
}
