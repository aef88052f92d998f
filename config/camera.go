package config

// Camera says where pictures come from.
type Camera struct {
	// Path is empty on a rig, whose frames carry them.
	Path string
	Rate float64 // pictures a second
	// Latency is the seconds from a picture's exposure to its arrival.
	Latency float64
}

var cameraKeys = []string{"path", "rate_hz", "latency_s"}

func readCamera(s section, onRig bool) *Camera {
	const usualLatency = 0.05 // s: a frame and a half at 30 Hz
	switch {
	case !s.present():
		return nil
	case onRig:
		for _, key := range []string{"path", "rate_hz"} {
			if s.has(key) {
				s.fail(key, "a rig sends its pictures in its frames; remove %s", key)
			}
		}
		return &Camera{Latency: s.number("latency_s", 0, 0, 1)}
	}
	return &Camera{Path: s.path("path", "/dev/video0"), Rate: s.number("rate_hz", 10, 1, 60), Latency: s.number("latency_s", usualLatency, 0, 1)}
}

// Spacing is how far apart places are kept, in metres. Between near walls, a view is new after about one.
func (m *Map) Spacing() float64 { return min(m.Cell, 1) }
