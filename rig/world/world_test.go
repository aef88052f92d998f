package world_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"roadforce/rig/world"
)

// camera has a focal length of 48 pixels.
var camera = world.Camera{Width: 96, Height: 54, FieldOfView: math.Pi / 2, Elevation: 1, Light: 1}

func plain(brightness float64) world.Texture {
	return func(_, _ float64) float64 { return brightness }
}

func wall(x0, y0, x1, y1, height float64, texture world.Texture) world.Wall {
	return world.Wall{From: world.Point{X: x0, Y: y0}, To: world.Point{X: x1, Y: y1}, Height: height, Texture: texture}
}

func TestAWallIsDrawnInPerspective(t *testing.T) {
	// Seen from 4 m, looking along +Y, it spans 2 m to the left of the axis, and 1 m above and below it.
	frame := world.New([]world.Wall{wall(8, 4, 10, 4, 2, plain(0))}).See(camera, world.Pose{At: world.Point{X: 10}, Heading: math.Pi / 2}, nil)
	for y := range camera.Height {
		for x := range camera.Width {
			if want := 24 <= x && x < 48 && 15 <= y && y < 39; (frame.GrayAt(x, y).Y < 5) != want {
				t.Fatalf("pixel %d, %d is %d", x, y, frame.GrayAt(x, y).Y)
			}
		}
	}
}

func TestATallWallShowsOverALowOne(t *testing.T) {
	frame := world.New([]world.Wall{wall(2, -5, 2, 5, 1, plain(0)), wall(4, -5, 4, 5, 9, plain(1)), wall(-1, -5, -1, 5, 9, nil)}).See(camera, world.Pose{}, nil)
	if above, below := frame.GrayAt(48, 26).Y, frame.GrayAt(48, 27).Y; above < 250 || below > 5 {
		t.Errorf("%d above the horizon and %d below it", above, below)
	}
}

func TestDistantStripesBlendToGrey(t *testing.T) {
	stripes := world.Texture(func(along, _ float64) float64 { return math.Floor(along / 0.05) }).Repeated(0.1)
	frame := world.New([]world.Wall{wall(25, -40, 30, 40, 9, stripes)}).See(camera, world.Pose{}, nil)
	for x := range camera.Width {
		if got := frame.GrayAt(x, 25).Y; got < 105 || got > 150 {
			t.Errorf("column %d is %d", x, got)
		}
	}
}

func tunnel(seed uint64) *world.World {
	var walls []world.Wall
	for x := 0.0; x < 2000; x++ {
		walls = append(walls, wall(x, 3, x+1, 3, 4, world.Mottled(seed, 1).From(x)), wall(x, -3, x+1, -3, 4, world.Mottled(seed+1, 1).From(x)))
	}
	return world.New(walls)
}

func TestAFrameDependsOnTheSeedThePlaceAndTheCamera(t *testing.T) {
	see := func(seed uint64, x, light, noise float64) []byte {
		c := camera
		c.Light, c.Noise = light, noise
		return tunnel(seed).See(c, world.Pose{At: world.Point{X: x}}, rand.New(rand.NewPCG(1, 1))).Pix
	}
	first := see(1, 100, 1, 0)
	if !bytes.Equal(first, see(1, 100, 1, 0)) {
		t.Error("the same view differs")
	}
	for name, other := range map[string][]byte{"seed": see(5, 100, 1, 0), "place": see(1, 200, 1, 0), "light": see(1, 100, 0.5, 0), "noise": see(1, 100, 1, 0.02)} {
		if bytes.Equal(first, other) {
			t.Errorf("the %s changes nothing", name)
		}
	}
}

func BenchmarkSee(b *testing.B) {
	w, noise := tunnel(1), rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		w.See(camera, world.Pose{At: world.Point{X: 1000}}, noise)
	}
}
