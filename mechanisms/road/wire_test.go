package road_test

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

func TestExperiencesAreSmallAndReadBackTheSame(t *testing.T) {
	var size, metres float64
	for _, e := range sim.Scouted(sim.Campus(yard, 3000, 1), 1) {
		back, err := road.Decode(e.Bytes())
		if err != nil || back.ID() != e.ID() || back.Tile() != e.Tile() {
			t.Fatal(err)
		}
		if diff := cmp.Diff(e.Samples, back.Samples, cmpopts.EquateNaNs()) + cmp.Diff(e.Header, back.Header); diff != "" {
			t.Fatal(diff)
		}
		for _, s := range e.Samples {
			if !slices.Contains(geo.TilesAround(s.At.LatLon(), road.TileMargin+0.1), e.Tile()) {
				t.Fatalf("a sample strays from tile %s", e.Tile())
			}
		}
		size, metres = size+float64(len(e.Bytes())), metres+e.Length()
	}
	if math.Abs(metres-9000) > 180 || size/metres > 30 {
		t.Errorf("%.0f m at %.1f kB/km, want 9000 m at 30 or less", metres, size/metres)
	}
}

func TestTheSameDriveGivesTheSameBytes(t *testing.T) {
	scene := sim.Campus(yard, 500, 1)
	if !slices.EqualFunc(once(scene, 1), once(scene, 1), func(a, b *road.Experience) bool { return a.ID() == b.ID() }) {
		t.Error("they differ")
	}
}

func TestAParkedVehicleRecordsNothing(t *testing.T) {
	parked := func(r *sensors.Reading, _ float64) { r.WheelSpeed.V, r.Fix.Lat, r.Fix.Lon = 0.01, yard.Lat, yard.Lon }
	if got := (sim.Scout{Scene: sim.Campus(yard, 900, 1), Machine: sim.Exact(sim.Cart()), Tamper: parked}).Experiences(); len(got) > 0 {
		t.Errorf("%d experiences", len(got))
	}
}

func TestImpossibleExperiencesAreRefused(t *testing.T) {
	sound := string(once(sim.Campus(yard, 50, 1), 1)[0].Bytes())
	for _, c := range []struct{ pattern, with, want string }{
		{`^.*$`, `[]`, "decode"},
		{`^.*$`, `{}`, "not a tile"},
		{`"id":"cart"`, `"id":"+"`, "id"},
		{`"tile":"\w+"`, `"tile":"r1c1"`, "outside tile"},
		{`"mass_kg":520`, `"mass_kg":0`, "mass_kg"},
		{`"accuracy_m":[\d.]+`, `"accuracy_m":1e-160`, "accuracy_m"},
		{`"wheel_scale":1`, `"wheel_scale":0`, "wheel_scale"},
		{`"throttle":{"scale":0.001`, `"throttle":{"scale":10`, "throttle"},
		{`("t_s":{"scale":0.001,"delta":\[\d+),\d+`, `$1,0`, "time does not advance"},
		{`"t_s":{"scale":0.001`, `"t_s":{"scale":1e-300`, "time does not advance"},
		{`("lat_deg":{[^\]]*)`, `$1,1`, "lat_deg"},
		{`"brake":{`, `"brake":{"unknown":[-1],`, "no sample -1"},
		{`$`, strings.Repeat(" ", road.MaxBytes), "over the limit"},
	} {
		_, err := road.Decode([]byte(regexp.MustCompile(c.pattern).ReplaceAllString(sound, c.with)))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want a complaint about %s", c.pattern, err, c.want)
		}
	}
}

// Whatever numbers a peer sends, they are refused, or give a map of finite values.
func TestGarbledExperiencesNeverBreakTheFit(t *testing.T) {
	scene := sim.Campus(yard, 120, 1)
	sound := sim.Scouted(scene, 1)
	number := regexp.MustCompile(`-?\d[\d.e-]*[,}\]]`)
	rapid.Check(t, func(t *rapid.T) {
		experiences := slices.Clone(sound)
		for range 40 {
			i := rapid.IntRange(0, len(sound)-1).Draw(t, "experience")
			text := experiences[i].Bytes()
			at := rapid.SampledFrom(number.FindAllIndex(text, -1)).Draw(t, "number")
			value := rapid.SampledFrom([]string{"0", "1", "-1", "900", "-900", "40000", "3", "0.001"}).Draw(t, "value")
			if e, err := road.Decode(bytes.Join([][]byte{text[:at[0]], text[at[1]-1:]}, []byte(value))); err == nil {
				experiences[i] = e
			}
		}
		for _, c := range cells(sim.Survey(scene.Route.Path, experiences)) {
			if !(math.Abs(c.Road) <= road.SteepestRoad) || !(c.Sigma >= 0) || math.IsInf(c.Sigma, 0) {
				t.Fatalf("%+v", c)
			}
		}
		road.Predict(road.Pose{At: scene.Route.Path.At(20), Heading: scene.Route.Path.Heading(20, 1), Accuracy: 1}, 1, sim.Library(experiences))
	})
}
