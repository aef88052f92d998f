package config

import "roadforce/mechanisms/geo"

// Frame is a named local frame, for positions and routes that have no latitude and longitude.
type Frame struct {
	Name string
	geo.Frame
}

func readFrame(s section) *Frame {
	if !s.present() {
		return nil
	}
	s.need("name", "to tell its map from that of other frames")
	if s.has("lat") || s.has("lon") {
		s.need("lat", "as well as lon")
		s.need("lon", "as well as lat")
	}
	name := s.name("name", "")
	usual := geo.NamedOrigin(name)
	return &Frame{name, geo.Frame{
		Origin:   geo.LatLon{Lat: s.number("lat", usual.Lat, -85, 85), Lon: s.number("lon", usual.Lon, -180, 180)},
		Rotation: s.number("rotation_deg", 0, -360, 360),
	}}
}
