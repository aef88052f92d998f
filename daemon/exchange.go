package daemon

import (
	"roadforce/daemon/fleet"
	"roadforce/mechanisms/geo"
)

// exchange is the daemon's view of its fleet. No method blocks. See fleet.Link.
type exchange interface {
	Want(tiles []geo.Tile)
	Arrivals() <-chan fleet.Arrival
	Wake()
	Warn(fleet.Hazard)
	Status() fleet.Status
	Changed() <-chan struct{}
	Health(payload []byte)
	State(payload []byte)
}

// alone is the fleet of a vehicle that has none: nothing arrives, and nothing is missing.
type alone struct{}

func (alone) Want([]geo.Tile)                {}
func (alone) Arrivals() <-chan fleet.Arrival { return nil }
func (alone) Wake()                          {}
func (alone) Warn(fleet.Hazard)              {}
func (alone) Status() fleet.Status           { return fleet.Status{Synced: true} }
func (alone) Changed() <-chan struct{}       { return nil }
func (alone) Health([]byte)                  {}
func (alone) State([]byte)                   {}
