package mission

import (
	"image"
	"math"

	"roadforce/rig/world"
)

// Film returns the demonstrator's video. Its camera is 0.2 to 0.4 m above or below the agent's, with another
// resolution and in other light. Its speed swings widely, it stops once, and thickets do not slow it.
func (m *Mission) Film() (video []*image.Gray) {
	d := m.dice(forDemonstrator)
	camera := world.Camera{
		Width: 80, Height: 60, FieldOfView: eye.FieldOfView, Noise: eye.Noise,
		Elevation: eye.Elevation + d.sign()*d.between(0.2, 0.4), Light: d.between(0.6, 0.9),
	}
	scene := m.scene(d)
	// The usual speed is in metres a frame. The swing about it has a period of 6 to 12 s at five frames a second.
	usual, period, phase := d.between(0.14, 0.24), d.between(30, 60), d.between(0, 2*math.Pi)
	stop, frames := 10+d.IntN(70), 5+d.IntN(15)
	for along, length := 0.0, m.length(); along < length; {
		video = append(video, scene.See(camera, m.poseAt(along), d.Rand))
		if n := len(video); n < stop || n >= stop+frames {
			along += usual * (1 + 0.4*math.Sin(phase+2*math.Pi*float64(n)/period))
		}
	}
	return video
}

// length is the route's, in metres.
func (m *Mission) length() (metres float64) {
	for i, to := range m.route[1:] {
		metres += m.route[i].Distance(to)
	}
	return metres
}

// poseAt faces along the route, some metres from its start.
func (m *Mission) poseAt(along float64) world.Pose {
	for i := 0; ; i++ {
		from, to := m.route[i], m.route[i+1]
		length := from.Distance(to)
		if along <= length || i+2 == len(m.route) {
			return world.Pose{At: from.Towards(to, along/length), Heading: math.Atan2(to.Y-from.Y, to.X-from.X)}
		}
		along -= length
	}
}
