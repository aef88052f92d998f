package fleet

import (
	"fmt"
	"time"

	"roadforce/mechanisms/geo"
)

// complaintInterval keeps a flood of junk from becoming a flood in the log.
const complaintInterval = 10 * time.Second

// Status is how a link is doing.
type Status struct {
	Connected bool
	// Synced means that the link is connected, and that all the broker held for every
	// tile of the latest Want has been put into Arrivals.
	Synced bool
	// Err is why the link is not connected or, if it is, what the broker denies it.
	// It is nil during the first attempt to connect, and after a clean farewell.
	Err error
	// Refused counts the messages that were not valid experiences.
	Refused int
}

// Status returns the present status.
func (l *Link) Status() Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.status
}

// Changed is signalled after Status has changed. It serves one reader.
func (l *Link) Changed() <-chan struct{} { return l.changed }

// Want sets the tiles whose experiences should arrive, the most urgent first, and ends
// the subscriptions to all others. If it adds a tile, Synced is false when it returns.
func (l *Link) Want(tiles []geo.Tile) {
	l.update(func() {
		arrived := make(map[geo.Tile]bool, len(tiles))
		l.wanted = nil
		for _, tile := range tiles {
			if _, repeated := arrived[tile]; !repeated {
				l.wanted, arrived[tile] = append(l.wanted, tile), l.arrived[tile]
			}
		}
		l.arrived = arrived
	})
	l.newWant.raise()
}

// update makes a change under the lock, and tells whether the status now reads differently.
func (l *Link) update(change func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.status
	change()
	now := &l.status
	now.Synced = now.Connected
	for _, arrived := range l.arrived {
		now.Synced = now.Synced && arrived
	}
	if fmt.Sprint(now.Err) == fmt.Sprint(before.Err) {
		now.Err = before.Err // every failed attempt makes a new error
	}
	if *now == before {
		return false
	}
	l.changed.raise()
	return true
}

func (l *Link) setConnected() {
	l.update(func() { l.status.Connected, l.status.Err = true, nil })
	l.log.Info("connected to the broker")
}

func (l *Link) setDisconnected(err error) {
	l.update(func() {
		l.status.Connected, l.status.Err = false, err
		for tile := range l.arrived {
			l.arrived[tile] = false
		}
	})
}

// setDenied reports what the broker denies a connected link, or with nil that it denies nothing.
func (l *Link) setDenied(err error) {
	if l.update(func() { l.status.Err = err }) && err != nil {
		l.log.Warn("cannot fetch the fleet's experiences", "error", err)
	}
}

func (l *Link) setArrived(tiles []geo.Tile) {
	l.update(func() {
		for _, tile := range tiles {
			if _, wanted := l.arrived[tile]; wanted {
				l.arrived[tile] = true
			}
		}
	})
}

// wants returns the wanted tiles, and those of them that have yet to arrive.
func (l *Link) wants() (wanted, missing []geo.Tile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, tile := range l.wanted {
		if !l.arrived[tile] {
			missing = append(missing, tile)
		}
	}
	return l.wanted, missing
}

func (l *Link) refuse(topic string, why error) {
	var complain bool
	var total int
	l.update(func() {
		l.status.Refused++
		total = l.status.Refused
		if complain = time.Since(l.lastComplaint) > complaintInterval; complain {
			l.lastComplaint = time.Now()
		}
	})
	if complain {
		// Both may hold a stranger's words, so they are cut short and quoted.
		l.log.Warn("refused a message", "topic", fmt.Sprintf("%.200q", topic), "error", fmt.Sprintf("%.200q", why), "total", total)
	}
}
