package can

import "roadforce/sensors"

// canmod follows CSS Electronics' CANmod.gps, as the maker's canmod-gps.dbc describes it.
// The receiver sends each fix as a burst of frames in the order of their IDs.
type canmod struct {
	// Vehicles use such low IDs for their own ends, so a position counts only on a bus
	// that has had the receiver's status and time frames, with their unusual lengths.
	hasStatus, hasTime bool
	hasSpeed           bool // a position is worth holding for the speed that follows it
	held               sensors.Fix
	holding            bool
}

func (c *canmod) decode(f Frame) (fix sensors.Fix, ok bool) {
	const burst = 0.1 // s; at its fastest, the receiver sends one this often
	type layout struct {
		id     uint32
		length int
	}
	bits := func(first, count int) float64 { return float64(littleEndian(f.Data) >> first & (1<<count - 1)) }
	switch (layout{f.ID, len(f.Data)}) {
	case layout{1, 1}:
		c.hasStatus = true
	case layout{2, 6}:
		c.hasTime = true
	case layout{3, 8}:
		// The accuracy is in whole metres, so 0 is some part of one.
		fix = sensors.Fix{Time: f.Time, Lat: bits(1, 28)/1e6 - 90, Lon: bits(29, 29)/1e6 - 180, Accuracy: sensors.Measured(max(bits(58, 6), 0.5))}
		ok = c.hasStatus && c.hasTime && bits(0, 1) == 1 && onEarth(fix)
		c.held, c.holding = fix, ok && c.hasSpeed
		c.hasSpeed = false
		return fix, ok && !c.holding
	case layout{7, 5}:
		fix, ok = c.held, c.holding && f.Time-c.held.Time < burst
		c.hasSpeed, c.holding, fix.Time = true, false, f.Time
		if bits(0, 1) == 1 {
			fix.Speed = sensors.Measured(bits(1, 20) / 1e3)
		}
	}
	return fix, ok
}
