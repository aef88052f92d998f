// Package config reads a vehicle's TOML file, and the route and engine maps that it
// names. What it returns is complete and valid; what it refuses, it refuses with the
// file, the line and the cause.
package config

import (
	"errors"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Config is a whole configuration, with its defaults filled in and its paths resolved.
type Config struct {
	Path    string
	Vehicle vehicle.Spec
	// Fleet is nil for a vehicle that runs alone.
	Fleet   *Fleet
	Map     Map
	Control Control
	// Rig is nil unless a rig stands in for the hardware.
	Rig *Rig
}

// Fleet says whom the vehicle shares the road with.
type Fleet struct {
	Name string
	// Broker is always of the form tcp://host:port.
	Broker string
}

// Map says where and how finely the road is kept.
type Map struct {
	Dir  string
	Cell float64 // m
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
	Rate      float64 // Hz
	// The limits are positive and in SI units, and +Inf where none is set.
	MaxSpeed, MaxAccel, MaxDecel, MaxJerk float64
}

// Rig is the link to a simulator or a test bench.
type Rig struct{ Socket string }

// Load reads the configuration at path.
func Load(path string) (*Config, error) { return nil, errors.ErrUnsupported }

// Route reads the configured route, or returns nil if there is none.
func (c *Config) Route() (*geo.Route, error) { return nil, errors.ErrUnsupported }

// ThrottleModel returns nil if the engine can turn a throttle into force.
func (c *Config) ThrottleModel() error { return errors.ErrUnsupported }

// LoadRoute reads a route from a CSV file.
func LoadRoute(path string) (*geo.Route, error) { return nil, errors.ErrUnsupported }
