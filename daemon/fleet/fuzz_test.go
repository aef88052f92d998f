package fleet

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
)

func FuzzTopic(f *testing.F) {
	for _, seed := range []string{"experience/r1c0/van/0", "hazard/r35465c32045/van", "holdings/r1c0/a", "vehicle/cart/command", "context/rain", "forget/van"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if a, err := topicsOf("campus").parse(root + rest); err == nil && (!vehicle.ValidName(a.vehicle) || !strings.Contains(rest, a.vehicle)) {
			t.Errorf("%q gives %+v", rest, a)
		}
	})
}

// An experience that is accepted must be safe to fit, too.
func FuzzExperience(f *testing.F) {
	f.Add(pass(f, "van", home, 0, 12).Bytes())
	witness := pass(f, "bus", home, 0, 12)
	path, _, err := geo.NewPath([]geo.Point{witness.Samples[0].At, witness.Samples[11].At}, false)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		e, err := road.Decode(payload)
		if err != nil {
			return
		}
		library := func(geo.Tile) []*road.Experience { return []*road.Experience{e, witness} }
		if c := road.NewSurvey(path, 1).Cover(0, 11, library).At(5); c.Known() && !(math.Abs(c.Road) <= road.SteepestRoad && c.Sigma >= 0) {
			t.Errorf("the road is %+v", c)
		}
	})
}

func FuzzHazard(f *testing.F) {
	f.Add([]byte(`{"t":1798850061.4,"grip":0.066,"speed":5.6,"course":12.5,"accuracy_m":0.3,"line":[[48.537912,9.0587231],[48.5379361,9.058731]]}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		slide, err := road.DecodeHazard("van", payload)
		if err != nil {
			return
		}
		again, err := slide.Hazard()
		if err == nil {
			_, err = road.DecodeHazard("van", again)
		}
		if err != nil && !strings.Contains(err.Error(), "m long") { // rounding may tip a line over its limit
			t.Errorf("it does not survive a round trip: %v", err)
		}
	})
}

// Whatever a peer's holdings say, the plan that follows from them stays within its bounds.
func FuzzHoldings(f *testing.F) {
	f.Add([]byte(`{"count":2,"digest":"00112233aabbccdd","slots":["00112233aabbccdd",""],"missing":["ffffffffffffffff"],"forgotten":{"van":3}}`))
	db := store.Volatile()
	if _, err := db.Receive(pass(f, "van", home, 0, 4), "van"); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		h, err := decodeHoldings(payload)
		if err != nil {
			return
		}
		s := newShelf(home, "cart", whole, db.Holdings(home))
		if err := s.hear("bus", h, true); err != nil {
			t.Fatal(err)
		}
		v := s.survey(db.Rules(), nil)
		if _, err := decodeHoldings(encode(v.holdings(v.lacking(db)))); err != nil || len(v.probes(db, false, probesAtOnce)) > probesAtOnce || len(v.spare(db)) > 0 {
			t.Errorf("the answer to them is out of bounds: %v", err)
		}
	})
}

func FuzzCommand(f *testing.F) {
	f.Add([]byte(`{"id":"a1","expires":1798850005.5,"command":"map","lat":48.5,"lon":9}`))
	f.Add([]byte(`{"id":"a2","expires":1,"command":"target","speed":2,"vehicle":"van"}`))
	f.Fuzz(func(t *testing.T, payload []byte) {
		c, err := decodeCommand(payload)
		if c.ID != "" && !vehicle.ValidName(c.ID) || err == nil && c.Verb == Target && !(*c.Speed >= 0 && *c.Speed <= vehicle.MaxSpeed) {
			t.Errorf("got %+v", c)
		}
	})
}

func FuzzSmallMessages(f *testing.F) {
	for _, seed := range []string{`{"value":"rain","expires":5}`, "-2.5", "fog", `{"generation":1798850000}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		if fact, err := decodeFact(payload); err == nil {
			if _, err := json.Marshal(fact); err != nil {
				t.Errorf("it would end the dynamics: %v", err)
			}
		}
		if o, err := decodeOrder(payload); (err == nil) != (o.Generation > 0) {
			t.Errorf("got %+v, %v", o, err)
		}
	})
}
