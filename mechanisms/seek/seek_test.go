package seek

import (
	"errors"
	"image"
	"math"
	"testing"
)

const fieldOfView = math.Pi / 2

// panorama is a frame of a distant pattern, from a camera turned to the left by some radians and raised by some pixels.
func panorama(turn, raised, light float64) *image.Gray {
	frame := image.NewGray(image.Rect(0, 0, 160, 120))
	for i := range frame.Pix {
		bearing := math.Atan((float64(i%160) - 79.5) / 80)
		u, v := bearing-turn, (float64(i/160)-59.5-raised)/80*math.Cos(bearing)
		frame.Pix[i] = uint8(light * (128 + 60*math.Sin(23*u+9*u*u)*math.Sin(19*v+5*u) + 50*math.Sin(37*u*(1+v)+27*v)))
	}
	return frame
}

func TestAMatchFindsTheTurnDespiteHeightAndLight(t *testing.T) {
	m := newMatcher(newView(panorama(0, 0, 1), fieldOfView), mostSlide)
	for _, turn := range []float64{-0.3, 0, 0.11} {
		f := m.match(newView(panorama(turn, 6, 0.5), fieldOfView))
		if score, shift := f.peak(); score < recognised || math.Abs(shift*fieldOfView/columns-turn) > 0.02 {
			t.Errorf("a turn of %g scores %.2f at %.3f", turn, score, shift*fieldOfView/columns)
		}
	}
}

func TestARouteHasTheTurnsAndNotTheStops(t *testing.T) {
	var video []*image.Gray
	for _, turn := range []float64{0, 0.1, 0.1, 0.1, 0.2, 0.3} {
		video = append(video, panorama(turn, 0, 1))
	}
	if r := newRoute(video, fieldOfView); len(r.views) != 4 || math.Abs(r.headings[3]-0.3) > 0.03 {
		t.Errorf("headings %.2f", r.headings)
	}
}

func TestTheSequenceSettlesARepeatingPattern(t *testing.T) {
	// Every eighth frame looks the same, and the wrong ones look a little better.
	const period, framesAStride = 8, 3
	p := newPlace(100, 0)
	for truth := 0; truth < 90; truth += framesAStride {
		first, end := p.candidates()
		scores := make([]float64, end-first)
		for i := range scores {
			if frame := first + i; frame == truth {
				scores[i] = 0.3
			} else if (frame-truth)%period == 0 {
				scores[i] = 0.33
			}
		}
		if p.observe(first, scores); p.likeliest() != truth {
			t.Fatalf("at frame %d, it believes %d", truth, p.likeliest())
		}
		p = p.after(stride)
	}
}

// treadmill does as it is told, and always has the same view.
type treadmill struct {
	frame *image.Gray
	fault error
	steps []Step
}

func (b *treadmill) Look() *image.Gray { return b.frame }

func (b *treadmill) Move(s Step) (Odometry, error) {
	b.steps = append(b.steps, s)
	return Odometry{Step: s}, b.fault
}

func TestADriverArrivesByBoundedSteps(t *testing.T) {
	body, target := &treadmill{}, Pose{X: -2, Y: 1, Heading: 2}
	d := Driver{Body: body}
	if err := d.Reach(target); err != nil || !slight(d.Pose.To(target)) {
		t.Errorf("at %+v, with %v", d.Pose, err)
	}
	for _, s := range body.steps {
		if math.Hypot(s.Ahead, s.Left) > LongestStep+1e-9 || math.Abs(s.Turn) > SharpestTurn {
			t.Errorf("stepped %+v", s)
		}
	}
}

func TestItGivesUp(t *testing.T) {
	video, dark, broken := []*image.Gray{panorama(0, 0, 1), panorama(0.1, 0, 1)}, panorama(0, 0, 0), errors.New("broken")
	for name, c := range map[string]struct {
		video []*image.Gray
		body  treadmill
		want  error
	}{
		"in the dark":       {video, treadmill{frame: dark}, ErrLost},
		"with a dark video": {[]*image.Gray{dark, dark}, treadmill{frame: video[0]}, ErrLost},
		"with empty frames": {[]*image.Gray{{}}, treadmill{frame: &image.Gray{}}, ErrLost},
		"when a move fails": {video, treadmill{frame: video[0], fault: broken}, broken},
	} {
		if err := Follow(c.video, &c.body, fieldOfView); !errors.Is(err, c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	body := &treadmill{frame: dark}
	if Follow(nil, body, fieldOfView) == nil || Follow(video, body, 90) == nil || len(body.steps) > 0 {
		t.Error("it set off with no video, or with degrees for radians")
	}
}
