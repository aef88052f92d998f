// Package config reads a vehicle's TOML file, and the route and engine maps that it
// names. What it returns is complete and valid; what it refuses, it refuses with the
// file, the line and the cause.
package config

import (
	"fmt"
	"maps"
	"math"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
)

// Config is a whole configuration, with its defaults filled in and its paths resolved.
type Config struct {
	Path    string
	Text    []byte
	Vehicle vehicle.Spec
	// Fleet is nil for a vehicle that runs alone.
	Fleet   *Fleet
	Map     Map
	Control Control
	Care    Care
	// Site is where the vehicle may tell its fleet of. If it is nil, that is everywhere.
	Site *geo.Area
	// Frame is nil unless there is a local frame.
	Frame *Frame
	// Hardware is nil if the file describes none, and Rig unless a rig stands in for it.
	Hardware *Hardware
	Rig      *Rig
	// Camera is nil unless there is one.
	Camera *Camera
	// Record is nil unless ticks are to be recorded.
	Record *Record
	// Context is what a command is told of today. A daemon hears that from its fleet.
	Context road.Context

	lines lines
	// accelMap and brakeMap are a table engine's paths, as the file spells them.
	accelMap, brakeMap string
}

// Map says where and how finely the road is kept.
type Map struct {
	Dir    string
	Cell   float64 // m
	Budget int64   // bytes
	// Exclude names vehicles whose experiences and hazards are not used.
	Exclude []string
	// Description decides whose experiences apply to this vehicle.
	Description *sharing.Description
}

// Mode says whether the daemon may move the vehicle.
type Mode string

// The modes, as they are spelt in the file.
const (
	Observe Mode = "observe"
	Drive   Mode = "drive"
)

// Control holds the settings of the control loop.
type Control struct {
	Mode Mode
	// RoutePath is empty if there is no route.
	RoutePath string
	// PolicyPath is empty unless people's speeds are imitated on that route.
	PolicyPath string
	// Cruise is the speed on a route that has none of its own, or 0.
	Cruise float64
	Rate   float64 // Hz
	// The limits are positive and in SI units, and +Inf where none is set.
	MaxSpeed, MaxAccel, MaxDecel, MaxJerk float64
	// RunUp is how far above its target the vehicle may go before a hill, and HazardFloor the speed
	// below which no hazard slows it, in m/s.
	RunUp, HazardFloor float64
}

// Rig is the link to a simulator or a test bench.
type Rig struct{ Socket string }

// Record says where recordings go, and how much of the disk they may take.
type Record struct {
	Dir    string
	Budget int64 // bytes
}

// schema lists every table and its keys.
var schema = func() map[string][]string {
	tables := map[string][]string{
		"vehicle": engines.keys("id", "mass_kg", "engine", "max_brake_force_n", "drag_area_m2", "actuator_lag_s", "actuator_delay_s", "class", "attributes"),
		"fleet":   fleetKeys,
		"map":     {"dir", "cell_m", "max_mb", "exclude", "description"},
		"site":    {"lat", "lon", "radius_m", "corners"},
		"control": {"mode", "route", "policy", "cruise_m_s", "rate_hz", "max_speed_m_s", "max_accel_m_s2", "max_decel_m_s2", "max_jerk_m_s3", "run_up_m_s", "hazard_floor_m_s"},
		"frame":   {"name", "lat", "lon", "rotation_deg"},
		"care":    careKeys,
		"camera":  cameraKeys,
		"rig":     {"socket"},
		"record":  {"dir", "max_mb"},
	}
	maps.Copy(tables, hardwareSchema)
	return tables
}()

// Load reads the configuration at path, with its engine maps but without its route.
func Load(path string) (*Config, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Parse(path, text)
}

// Parse is Load for a file whose text has been read already.
func Parse(path string, text []byte) (*Config, error) {
	doc, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	c := &Config{Path: path, Text: text, lines: doc.lines}
	c.Control = readControl(doc.section("control"))
	c.Vehicle = readVehicle(doc.section("vehicle"), c.Control.Mode)
	c.Care = readCare(doc.section("care"), &c.Control)
	c.Fleet = readFleet(doc.section("fleet"))
	c.Site = readSite(doc.section("site"))
	c.Map = readMap(doc.section("map"))
	c.Map.Description = readDescription(doc.section("map"), &c.Vehicle)
	c.Rig = readRig(doc.section("rig"))
	c.Frame = readFrame(doc.section("frame"))
	c.Camera = readCamera(doc.section("camera"), c.Rig != nil)
	c.Hardware = readHardware(doc, c)
	c.Record = readRecord(doc.section("record"))
	c.accelMap, c.brakeMap = doc.section("vehicle").text("accel_map", ""), doc.section("vehicle").text("brake_map", "")
	if doc.err != nil {
		return nil, doc.err
	}
	return c, nil
}

func readControl(s section) Control {
	const (
		slowestDrive = 5    // Hz; any slower, and a tick outlasts a typical actuator's lag
		leastLimit   = 0.01 // a limit below this is a slip, and the vehicle would never move
		mostJerk     = 1e4  // m/s³: MaxAccel within one tick at 50 Hz
	)
	unset := math.Inf(1)
	c := Control{
		Mode:        Mode(s.choice("mode", string(Observe), string(Observe), string(Drive))),
		RoutePath:   s.path("route", ""),
		PolicyPath:  s.path("policy", ""),
		Cruise:      s.number("cruise_m_s", 0, leastLimit, vehicle.MaxSpeed),
		Rate:        s.number("rate_hz", 50, 1, 1000),
		MaxSpeed:    s.number("max_speed_m_s", unset, leastLimit, vehicle.MaxSpeed),
		MaxAccel:    s.number("max_accel_m_s2", unset, leastLimit, vehicle.MaxAccel),
		MaxDecel:    s.number("max_decel_m_s2", unset, leastLimit, vehicle.MaxAccel),
		MaxJerk:     s.number("max_jerk_m_s3", unset, leastLimit, mostJerk),
		RunUp:       s.number("run_up_m_s", 0, 0, 20),
		HazardFloor: s.number("hazard_floor_m_s", 1, leastLimit, vehicle.MaxSpeed),
	}
	if c.PolicyPath != "" {
		s.need("route", "for the policy to lie along")
	}
	if c.Mode == Drive && c.Rate < slowestDrive {
		s.fail("rate_hz", "rate_hz is %g, and driving needs at least %d", c.Rate, slowestDrive)
	}
	return c
}

func readMap(s section) Map {
	const usualBudget = 1000 // MB: some 40,000 km of passes, and half of what bbolt can map on 32 bits
	return Map{Dir: s.path("dir", "state"), Cell: s.number("cell_m", 1, 0.02, 50), Budget: int64(1e6 * s.number("max_mb", usualBudget, 1, 1e6)), Exclude: s.names("exclude")}
}

func readRecord(s section) *Record {
	const usualBudget = 1000 // MB: some 40 hours at 50 Hz, and a small part of any SD card
	if !s.present() {
		return nil
	}
	return &Record{Dir: s.path("dir", "recordings"), Budget: int64(1e6 * s.number("max_mb", usualBudget, 1, 1e6))}
}

func readRig(s section) *Rig {
	if !s.present() {
		return nil
	}
	s.need("socket", "to reach the rig")
	return &Rig{Socket: s.path("socket", "")}
}
