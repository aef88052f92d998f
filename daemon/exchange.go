package daemon

import (
	"roadforce/daemon/fleet"
	"roadforce/mechanisms/geo"
)

// exchange is the daemon's view of its fleet. No method blocks. See fleet.Link.
type exchange interface {
	Want(tiles []geo.Tile)
	Hazards() <-chan fleet.Hazard
	Warn(fleet.Hazard)
	Context(now float64) map[string]any
	Status() fleet.Status
	Traffic() fleet.Traffic
	Changed() <-chan struct{}
	Health(payload []byte)
	State(payload []byte)
	Dynamics(payload []byte)
}

// alone is the fleet of a vehicle that has none: nothing arrives, and nothing is missing.
type alone struct{}

func (alone) Want([]geo.Tile)                {}
func (alone) Hazards() <-chan fleet.Hazard   { return nil }
func (alone) Warn(fleet.Hazard)              {}
func (alone) Context(float64) map[string]any { return nil }
func (alone) Status() fleet.Status           { return fleet.Status{Synced: true} }
func (alone) Traffic() fleet.Traffic         { return fleet.Traffic{} }
func (alone) Changed() <-chan struct{}       { return nil }
func (alone) Health([]byte)                  {}
func (alone) State([]byte)                   {}
func (alone) Dynamics([]byte)                {}
