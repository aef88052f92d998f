package place_test

import (
	"errors"
	"image"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"roadforce/mechanisms/place"
	"roadforce/sensors/camera"
)

func recorded(tb testing.TB, name string) (pictures []*image.Gray) {
	tb.Helper()
	folder, err := camera.Open("../../../shared/data/images/"+name, 0)
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip("the recorded pictures are not in ../shared/data")
	}
	for err == nil {
		var picture *image.Gray
		picture, err = folder.Next()
		pictures = append(pictures, picture)
	}
	if !errors.Is(err, io.EOF) {
		tb.Fatal(err)
	}
	return pictures[:len(pictures)-1]
}

// clips matches clips of 30 pictures at an uneven speed. It returns the shares that are placed within
// some pictures of their own number, and that are claimed at all.
func clips(x *place.Index, video []*image.Gray, n, tolerance int, seed uint64) (placed, claimed float64) {
	rng, share := rand.New(rand.NewPCG(seed, 0)), 1/float64(30*n)
	for range n {
		numbers := make([]int, 30)
		for i := range numbers[1:] {
			numbers[i+1] = numbers[i] + []int{0, 1, 1, 1, 2, 2, 3}[rng.IntN(7)]
		}
		first, clip := rng.IntN(len(video)-numbers[29]), []*image.Gray{}
		for _, number := range numbers {
			clip = append(clip, video[first+number])
		}
		for i, s := range match(x, clip) {
			if miss := s.Place - first - numbers[i]; s.Known() {
				if claimed += share; max(miss, -miss) <= tolerance {
					placed += share
				}
			}
		}
	}
	return placed, claimed
}

type trial struct {
	name             string
	reference, query []*image.Gray
	tolerance        int
	least            float64 // 0 for another place
}

func trials(tb testing.TB) []trial {
	tb.Helper()
	summer, winter := recorded(tb, "nordland/summer"), recorded(tb, "nordland/winter")
	left, right := recorded(tb, "gardens-point/day_left"), recorded(tb, "gardens-point/day_right")
	return []trial{
		{"winter in summer", summer, winter, 1, 0.85},
		{"summer in winter", winter, summer, 1, 0.85},
		{"right in left", left, right, 2, 0.9},
		{"left in right", right, left, 2, 0.9},
		{"the campus on the railway", summer, right, 0, 0},
		{"the railway on the campus", left, winter, 0, 0},
		{"later on the railway", summer[:500], winter[510:], 0, 0},
		{"earlier on the railway", summer[500:], winter[:490], 0, 0},
		{"later on the campus", left[:100], right[105:], 0, 0},
	}
}

func TestRecordedClips(t *testing.T) {
	t.Parallel()
	for _, trial := range trials(t) {
		n := 10
		if trial.least > 0 {
			n = 40
		}
		placed, claimed := clips(index(trial.reference), trial.query, n, trial.tolerance, 1)
		if placed < trial.least || trial.least == 0 && claimed > 0.05 {
			t.Errorf("%s: %.1f%% are claimed, and %.1f%% placed", trial.name, 100*claimed, 100*placed)
		}
	}
}

// BenchmarkRecordedClips gives the figures in docs/measurements.md.
func BenchmarkRecordedClips(b *testing.B) {
	for _, trial := range trials(b) {
		b.Run(trial.name, func(b *testing.B) {
			var placed, claimed float64
			for b.Loop() {
				placed, claimed = clips(index(trial.reference), trial.query, 300, trial.tolerance, 1000)
			}
			if b.ReportMetric(100*claimed, "%claimed"); trial.least > 0 {
				b.ReportMetric(100*placed, "%placed")
			}
		})
	}
}

func TestAVideoMatchesItself(t *testing.T) {
	video := recorded(t, "nordland/winter")[:300]
	for i, s := range match(index(video), video) {
		if same := slices.Equal(video[s.Place].Pix, video[i].Pix); !s.Known() || !same {
			t.Errorf("picture %d: %+v", i, s)
		}
	}
}
