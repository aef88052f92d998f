package logs

import (
	"math"

	"roadforce/sensors/table"
)

// Role is what a column of a log measures.
type Role int

// The roles. Accuracy, FixSpeed and Course are what a receiver says with a position.
// BrakeSwitch shows that the brake is on, but not how hard. Altitude is read only if Options ask for it.
const (
	Time Role = iota
	Lat
	Lon
	Speed
	Throttle
	Brake
	Power
	RPM
	Accuracy
	FixSpeed
	Course
	BrakeSwitch
	Altitude
	roleCount
)

// String returns the role as flags spell it.
func (r Role) String() string { return roles[r].flag }

// row holds a value for each role, and NaN where there is none.
type row [roleCount]float64

func known(v float64) bool { return !math.IsNaN(v) }

func unit(symbol string, scale float64, spellings ...string) table.Unit {
	return table.Unit{Symbol: symbol, Scale: scale, Spellings: spellings}
}

var (
	timeUnits = []table.Unit{
		unit("s", 1, "s", "sec", "secs", "second", "seconds"),
		unit("ms", 1e-3, "ms", "msec", "millis", "milliseconds"),
		unit("us", 1e-6, "us", "usec", "micros", "microseconds"),
		unit("ns", 1e-9, "ns", "nsec", "nanos", "nanoseconds"),
	}
	fraction    = unit("fraction", 1, "fraction", "frac", "ratio", "1", "01", "0to1", "11", "1to1")
	percent     = unit("%", 0.01, "pct", "percent", "perc", "0100", "0100pct")
	lengthUnits = []table.Unit{unit("m", 1, "m", "metres", "meters"), unit("ft", 0.3048, "ft", "feet")}
	pedalUnits  = []table.Unit{fraction, percent}
)

// roles says how headers spell each role, and the range of its values in SI units.
var roles = [roleCount]struct {
	flag string
	table.Quantity
	low, high float64
}{
	Time: {"time", table.Quantity{Units: timeUnits, Remarks: []string{"unixtime", "unix", "epoch", "utc"}, Names: []string{
		"t", "time", "timestamp", "ts", "unixtime", "epoch", "datetime", "devicetime", "utctime", "timeutc", "timestamputc",
		"utc", "gpstime", "timesensor", "elapsedtime", "elapsed", "seconds", "secs", "millis", "ms", "date",
	}}, -1e10, 1e10}, // three centuries
	Lat: {"lat", table.Latitude, -90, 90},
	Lon: {"lon", table.Longitude, -180, 180},
	Speed: {"speed", table.Quantity{Units: table.SpeedUnits, Names: []string{
		"speed", "wheelspeed", "vehiclespeed", "speedobd", "obdspeed", "velocity", "gpsspeed", "speedgps", "groundspeed", "v",
	}}, -150, 150}, // 540 km/h
	Throttle: {"throttle", table.Quantity{Units: pedalUnits, Names: []string{
		signedThrottle, "throttle", "throttlepos", "throttleposition", "throttlepositionmanifold", "tps",
		"accelerator", "acceleratorpos", "acceleratorpedal", "accelpedal", "gaspedal", "pedal",
		"acceleratorposition", "acceleratorpedalposition", "pedalposition", "relativeacceleratorpedalposition", "absolutepedalpositiond",
		"acceleratorpedalpositiond", "relativethrottleposition", "absolutethrottleposition", "absolutethrottlepositionb",
	}}, -1, 1},
	Brake: {"brake", table.Quantity{Units: pedalUnits, Names: []string{
		"brake", "brakepos", "brakeposition", "brakepedal",
	}}, 0, 1},
	Power: {"power", table.Quantity{Names: []string{"power", "drivepower", "watts"}, Units: []table.Unit{
		unit("W", 1, "w", "watt", "watts"), unit("kW", 1000, "kw"), unit("hp", 745.69987, "hp", "bhp"),
	}}, -1e7, 1e7}, // the largest mining truck has 3.4 MW
	RPM: {"rpm", table.Quantity{Names: []string{"rpm", "enginerpm", "enginespeed", "motorrpm"}, Units: []table.Unit{
		unit("rpm", 1, "rpm", "1min", "rmin", "revmin"),
	}}, -2e5, 2e5}, // a model's brushless motor reaches 100,000
	Accuracy:    {"accuracy", table.Quantity{Names: []string{"accuracy", "gpsaccuracy", "horizontalaccuracy", "hacc"}, Units: lengthUnits}, 0, math.MaxFloat64},
	FixSpeed:    {"fix_speed", table.Quantity{Names: []string{"fixspeed"}, Units: table.SpeedUnits}, 0, math.MaxFloat64},
	Course:      {"fix_course", table.Quantity{Names: []string{"fixcourse"}, Units: []table.Unit{unit("deg", 1, "deg", "degrees")}}, -360, 360},
	BrakeSwitch: {"brake_switch", table.Quantity{Names: []string{"brakehidden"}, Units: []table.Unit{fraction}}, 0, 1},
	Altitude:    {"altitude", table.Quantity{Units: lengthUnits, Names: []string{"altitude", "alt", "elevation", "ele", "gpsaltitude", "altitudegps", "height"}}, -1e4, 1e5},
}

// spare tells whether a log is of use without the role, and reads no differently in the rest.
func (r Role) spare() bool { return r == Brake || r >= RPM }

// signedThrottle is the name of a throttle that has no idle and shows the brake below 0, whether
// or not the log ever brakes.
const signedThrottle = "signedthrottle"
