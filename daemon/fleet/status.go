package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"roadforce/mechanisms/geo"
)

// complaintInterval keeps a flood of junk from becoming a flood in the log.
const complaintInterval = 10 * time.Second

// Status is how a link is doing.
type Status struct {
	// Broker is the address that it is connected to, or empty.
	Broker string
	// Synced means that it is connected, and that the store has all that the broker would give
	// of every tile of the latest Want.
	Synced bool
	// Tiles counts those, and Fetched the ones that have arrived.
	Tiles, Fetched int
	// Missing counts the experiences that peers list in them, and that neither the broker nor a peer has sent.
	Missing int
	// Err is why the link is not connected or, if it is, what the broker denies it.
	// It is nil during the first attempt to connect, and after a clean farewell.
	Err error
	// Twin says that another process uses this vehicle's id.
	Twin bool
	// Strays names the vehicles whose forgetting has not reached this vehicle, or not the broker.
	Strays string
}

// Connected tells whether there is a connection.
func (s Status) Connected() bool { return s.Broker != "" }

// Status returns the present status.
func (l *Link) Status() Status {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	return l.status
}

// Changed is signalled after Status has changed. It serves one reader.
func (l *Link) Changed() <-chan struct{} { return l.changed }

// Want sets the tiles whose experiences should arrive, the most urgent first, and ends the subscriptions
// to all others. If it adds a tile, Synced is false when it returns. Those outside the site are not asked
// for, since that would tell the broker where the vehicle is.
func (l *Link) Want(tiles []geo.Tile) {
	tiles = slices.DeleteFunc(slices.Clone(tiles), func(t geo.Tile) bool { return !l.options.Site.Touches(t) })
	l.update(func() {
		arrived := make(map[geo.Tile]bool, len(tiles))
		l.wanted, l.status.Fetched = nil, 0
		for _, tile := range tiles {
			if _, repeated := arrived[tile]; !repeated {
				if l.wanted, arrived[tile] = append(l.wanted, tile), l.arrived[tile]; arrived[tile] {
					l.status.Fetched++
				}
			}
		}
		l.arrived, l.status.Tiles = arrived, len(arrived)
	})
	l.newWant.raise()
}

// update makes a change under the lock, and signals if the status now reads differently.
func (l *Link) update(change func()) {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	before := l.status
	change()
	now := &l.status
	now.Synced = now.Connected() && now.Err == nil && now.Fetched == now.Tiles
	if fmt.Sprint(now.Err) == fmt.Sprint(before.Err) {
		now.Err = before.Err // every failed attempt makes a new error
	}
	if *now != before {
		l.changed.raise()
	}
}

func (l *Link) setConnected(broker string) {
	l.update(func() { l.status.Broker, l.status.Err = broker, nil })
	l.log.Info("connected to the broker", "address", broker)
}

func (l *Link) setDisconnected(err error) {
	l.update(func() {
		l.status.Broker, l.status.Err, l.status.Fetched = "", err, 0
		for tile := range l.arrived {
			l.arrived[tile] = false
		}
	})
}

// setProgress reports on a connected link. Denied is nil if the broker denies it nothing.
func (l *Link) setProgress(denied error, missing int, strays []string) {
	l.update(func() { l.status.Err, l.status.Missing, l.status.Strays = denied, missing, strings.Join(strays, ", ") })
}

func (l *Link) setArrived(tiles []geo.Tile) {
	l.update(func() {
		for _, tile := range tiles {
			if arrived, wanted := l.arrived[tile]; wanted && !arrived {
				l.arrived[tile] = true
				l.status.Fetched++
			}
		}
	})
}

// wants returns the wanted tiles, and which have arrived.
func (l *Link) wants() ([]geo.Tile, map[geo.Tile]bool) {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	return l.wanted, maps.Clone(l.arrived)
}

// Traffic is what a link has had from the broker.
type Traffic struct {
	// Bytes counts topics and payloads.
	Bytes int64
	// Refused counts the messages that were junk or over a limit, and ByVehicle those of the first mostBlamed peers.
	Refused   int
	ByVehicle map[string]int
}

const mostBlamed = 32

// Traffic returns the counts since New.
func (l *Link) Traffic() Traffic {
	l.statusMu.Lock()
	defer l.statusMu.Unlock()
	return Traffic{l.received.Load(), l.refused, maps.Clone(l.blamed)}
}

func (l *Link) refuse(m *letter, why error) {
	l.statusMu.Lock()
	l.refused++
	if peer := m.kind == kindExperience || m.kind == kindHazard || m.kind == kindHoldings; peer && (l.blamed[m.vehicle] > 0 || len(l.blamed) < mostBlamed) {
		l.blamed[m.vehicle]++
	}
	total, complain := l.refused, time.Since(l.lastComplaint) > complaintInterval
	if complain {
		l.lastComplaint = time.Now()
	}
	l.statusMu.Unlock()
	if complain {
		// Both may hold a stranger's words, so they are cut short and quoted.
		l.log.Warn("refused a message", "topic", fmt.Sprintf("%.200q", m.topic), "error", fmt.Sprintf("%.200q", why), "total", total)
	}
}
