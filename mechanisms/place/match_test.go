package place_test

import (
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"roadforce/mechanisms/place"
	"roadforce/rig/sim"
)

func TestOtherCamerasAndSpeeds(t *testing.T) {
	t.Parallel()
	path := sim.Campus(town, 200, 1).Route.Path
	scenery := sim.NewScenery(path, 1)
	for name, c := range map[string]struct {
		known, step float64 // m between pictures
		refit       func(*sim.Film)
	}{
		"the same":          {1, 1, nil},
		"ten times slower":  {1, 0.1, nil},
		"six times faster":  {0.25, 1.5, nil},
		"both at 30 Hz":     {0.15, 0.2, nil},
		"at dusk":           {1, 0.7, func(f *sim.Film) { f.Camera.Light = 0.15 }},
		"a finer picture":   {1, 1.3, func(f *sim.Film) { f.Camera.Width, f.Camera.Height = 480, 270 }},
		"a coarser picture": {1, 1, func(f *sim.Film) { f.Camera.Width, f.Camera.Height = 48, 27 }},
		"a square picture":  {1, 1, func(f *sim.Film) { f.Camera.Height = 72 }},
		"mounted higher":    {1, 1, func(f *sim.Film) { f.Camera.Elevation = 1.45 }},
		"a wider lens":      {1, 1, func(f *sim.Film) { f.Camera.FieldOfView = 1.65 }},
	} {
		film := scenery.Film(2)
		if c.refit != nil {
			c.refit(film)
		}
		distances, placed := every(c.step, 40, 40+100*min(1, 2*c.step)), 0
		for i, s := range match(index(shoot(scenery.Film(1), every(c.known, 0, 180))), shoot(film, distances)) {
			if s.Known() && math.Abs(c.known*float64(s.Place)-distances[i]) <= 2 {
				placed++
			}
		}
		if t.Logf("%s: %d of %d", name, placed, len(distances)); 10*placed < 9*len(distances) {
			t.Errorf("%s: only %d of %d pictures are placed within 2 m", name, placed, len(distances))
		}
	}
}

func TestADetourIsNotClaimed(t *testing.T) {
	t.Parallel()
	path := sim.Campus(town, 200, 2).Route.Path
	here, elsewhere := sim.NewScenery(path, 1).Film(2), sim.NewScenery(path, 2).Film(2)
	x := index(shoot(sim.NewScenery(path, 1).Film(1), every(1, 0, 200)))
	for name, detour := range map[string][]float64{
		"at speed":     every(1, 0, 60),
		"at a crawl":   every(0.05, 0, 20),
		"while parked": slices.Repeat([]float64{50}, 400),
	} {
		video := slices.Concat(shoot(here, every(1, 120, 160)), shoot(elsewhere, detour), shoot(here, every(1, 20, 60)))
		sightings := match(x, video)
		for i, s := range sightings {
			want := 120 + i
			if i >= 40 {
				want = 60 - len(video) + i
			}
			switch inside := min(i-40, len(video)-41-i); {
			case inside >= 3 && s.Known():
				t.Fatalf("%s: picture %d of the detour is claimed: %+v", name, i, s)
			case inside < -1 && (!s.Known() || math.Abs(float64(s.Place-want)) > 1):
				t.Fatalf("%s: picture %d is at %d, not %+v", name, i, want, s)
			}
		}
	}
}

func TestALongVideoIsFollowedThroughCuts(t *testing.T) {
	t.Parallel()
	scenery := sim.NewScenery(sim.Campus(town, 700, 3).Route.Path, 1)
	distances, placed := slices.Concat(every(0.7, 500, 690), every(0.4, 10, 50), every(1, 300, 400)), 0
	for i, s := range match(index(shoot(scenery.Film(1), every(0.3, 0, 700))), shoot(scenery.Film(2), distances)) {
		if s.Known() && math.Abs(0.3*float64(s.Place)-distances[i]) <= 1 {
			placed++
		}
	}
	if placed < len(distances)-12 {
		t.Errorf("%d of %d pictures are placed", placed, len(distances))
	}
}

func TestAnyPicturesGiveASightingEach(t *testing.T) {
	picture := rapid.Custom(func(t *rapid.T) *image.Gray {
		p := image.NewGray(image.Rect(3, 5, 3+rapid.IntRange(1, 300).Draw(t, "width"), 5+rapid.IntRange(1, 200).Draw(t, "height")))
		rng, contrast := rand.New(rand.NewPCG(rapid.Uint64Range(0, 3).Draw(t, "seed"), 0)), rapid.SampledFrom([]int{1, 2, 256}).Draw(t, "contrast")
		for i := range p.Pix {
			p.Pix[i] = uint8(rng.IntN(contrast))
		}
		return p
	})
	rapid.Check(t, func(t *rapid.T) {
		known, video := rapid.SliceOfN(picture, 1, 50).Draw(t, "known"), rapid.SliceOfN(picture, 0, 110).Draw(t, "video")
		sightings := match(index(known), video)
		if len(sightings) != len(video) {
			t.Fatalf("%d sightings of %d pictures", len(sightings), len(video))
		}
		for _, s := range sightings {
			if s.Place < 0 || s.Place >= len(known) || !(s.Confidence >= 0 && s.Confidence <= 1) {
				t.Fatalf("%+v", s)
			}
		}
	})
}

func TestDarknessIsNoPlace(t *testing.T) {
	dark := slices.Repeat([]*image.Gray{image.NewGray(image.Rect(0, 0, 64, 48))}, 40)
	for _, known := range [][]*image.Gray{dark, dark[:1]} {
		if sightings := match(index(known), dark); slices.ContainsFunc(sightings, place.Sighting.Known) {
			t.Errorf("among %d dark pictures: %+v", len(known), sightings)
		}
	}
}

// Stored looks must go on matching new ones. The last digits of a sum may differ between machines.
func TestTheLookOfAPictureNeverChanges(t *testing.T) {
	picture, rng := image.NewGray(image.Rect(0, 0, 40, 30)), rand.New(rand.NewPCG(1, 1))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(rng.Uint64())
	}
	want := place.Look{
		0xab71e5ac65d1d4a, 0x4e37d6da961ea94e, 0xeff1f03ab1def18f, 0x70b3616b71c095eb, 0x71039e6341fc9f72, 0x3d169b3600eec9b6,
		0x3e3673b57a8841b4, 0x18b90bb47e2c1b94, 0x7992ca9a67483f8a, 0xdaa22c10e78227d8, 0xc18835518087935d, 0x8d09f142869e9b3f,
		0x1f314aa67f5a19a2, 0xb5f7cf8fe53b18c7, 0xa4d6159da93038cf, 0x4dda459d3160b295, 0xfdb2ec1db12bbbc5, 0xbd02be491ba39368,
		0x3603d3e91fe90479, 0xa6e786bde7a811bf, 0xd471283ca182c11e, 0xddd06359a1abf25d, 0xd912b6d976ebd34d, 0x781307e954494bac,
		0x2db7b1bf1e19daa7, 0xa8f67edb6c881aed, 0xe8fac98bf0aa13ef, 0xcf48092a968f31ae, 0x7fc47560d86bb360, 0xeb969735dc59f985,
		0x8b8f76b39fdb19b7, 0x29df4b2104409b0,
	}
	if got := place.Describe(picture); got.Alike(&want) < 0.99 {
		t.Errorf("%#x", got)
	}
}

// BenchmarkMatch is for one core, and leaves out the decoding of the pictures.
func BenchmarkMatch(b *testing.B) {
	for _, places := range []int{1000, 10_000, 100_000} {
		path := sim.Campus(town, 1000, 1).Route.Path
		var looks []place.Look
		for seed := range uint64(places / 1000) {
			for _, picture := range shoot(sim.NewScenery(path, seed).Film(1), every(1, 0, 1000)) {
				looks = append(looks, place.Describe(picture))
			}
		}
		x := place.NewIndex(looks)
		for name, seed := range map[string]uint64{"known": 0, "unknown": 999} {
			video := shoot(sim.NewScenery(path, seed).Film(2), every(0.9, 0, 900))
			b.Run(fmt.Sprint(places, "/", name), func(b *testing.B) {
				for b.Loop() {
					match(x, video)
				}
				b.ReportMetric(float64(b.N*len(video))/b.Elapsed().Seconds(), "pictures/s")
			})
		}
	}
}
