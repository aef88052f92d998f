package config

import "roadforce/mechanisms/geo"

// readSite reads a circle or a polygon.
func readSite(s section) *geo.Area {
	if !s.present() {
		return nil
	}
	corners := readCorners(s)
	for _, key := range []string{"lat", "lon", "radius_m"} {
		if !s.has("corners") {
			s.need(key, "for a circle, or corners for a polygon")
		} else if s.has(key) {
			s.fail(key, "%s is for a circle, and does not go with corners", key)
		}
	}
	if !s.has("corners") {
		centre := geo.LatLon{Lat: s.number("lat", 0, -90, 90), Lon: s.number("lon", 0, -180, 180)}
		corners = geo.Circle(centre, s.number("radius_m", 1, 1, geo.WidestArea/2))
	}
	area, err := geo.NewArea(corners)
	if err != nil {
		s.fail("corners", "%w", err)
	}
	return area
}

func readCorners(s section) (corners []geo.LatLon) {
	const form, most = "a list of [lat, lon], as [[48.53, 9.05], [48.53, 9.07], [48.55, 9.06]]", 1000
	for _, item := range typed[[]any](s, "corners", nil, form) {
		pair, _ := item.([]any)
		if len(pair) != 2 || len(corners) == most {
			s.fail("corners", "corners must be %s, with up to %d of them", form, most)
			return nil
		}
		lat, lon := s.item("corners", pair[0]).number("corners", 0, -90, 90), s.item("corners", pair[1]).number("corners", 0, -180, 180)
		corners = append(corners, geo.LatLon{Lat: lat, Lon: lon})
	}
	return corners
}
