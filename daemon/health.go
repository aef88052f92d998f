package daemon

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/mechanisms/vehicle"
)

// Health is the payload of the health topic.
type Health struct {
	Mode   config.Mode     `json:"mode"`
	Guard  actuators.State `json:"guard"`
	Faults []activeFault   `json:"faults"`
	// OnSite is absent unless the config has a site, and Sync unless it has a fleet.
	OnSite      *bool               `json:"on_site,omitempty"`
	Loop        loopHealth          `json:"loop"`
	Sync        *syncHealth         `json:"sync,omitempty"`
	Calibration vehicle.Calibration `json:"calibration"`
	Peers       []peerHealth        `json:"peers"`
}

// loopHealth is of the last few seconds, but for Missed. Times are in seconds, and null if there was no tick.
type loopHealth struct {
	Rate      float64  `json:"rate_hz"`
	Ticks     uint64   `json:"ticks"`
	Missed    uint64   `json:"missed"`
	MeanLate  *float64 `json:"mean_late_s"`
	WorstLate *float64 `json:"worst_late_s"`
	MeanTick  *float64 `json:"mean_tick_s"`
	WorstTick *float64 `json:"worst_tick_s"`
}

type syncHealth struct {
	Broker   string `json:"broker"`
	Synced   bool   `json:"synced"`
	Tiles    int    `json:"tiles"`
	Fetched  int    `json:"fetched"`
	Missing  int    `json:"missing"`
	Unsent   int64  `json:"unsent"`
	Refused  int    `json:"refused"`
	Received int64  `json:"received_bytes"`
}

// standing is how a vehicle's data is treated.
type standing string

const (
	trusted    standing = "trusted"
	distrusted standing = "distrusted"
	excluded   standing = "excluded"
)

type peerHealth struct {
	ID       string   `json:"id"`
	Standing standing `json:"standing"`
	Passes   int      `json:"passes"`
	Refused  int      `json:"refused"`
}

var tileName = regexp.MustCompile(`\br\d+c\d+\b`)

// health returns the part of the message in which any change is news.
func (r *reporter) health() Health {
	h := Health{Mode: r.cfg.Control.Mode, Guard: r.last.Guard, Faults: r.faults.list(), Peers: []peerHealth{}}
	if r.cfg.Site != nil {
		h.OnSite = new(r.onSite())
		for i, f := range h.Faults { // the log has the whole text
			h.Faults[i].Detail = tileName.ReplaceAllString(f.Detail, "…")
		}
	}
	if s := r.peers.Status(); r.cfg.Fleet != nil {
		h.Sync = &syncHealth{Broker: s.Broker, Synced: s.Synced && s.Missing == 0, Unsent: min(1, r.board.unsent.Load())}
	}
	for _, id := range r.db.Rules().Excluded() {
		h.Peers = append(h.Peers, peerHealth{ID: id, Standing: excluded})
	}
	return h
}

func (r *reporter) addFigures(h *Health) {
	const mostPeers = 128
	t := r.timing
	h.Loop = loopHealth{Rate: r.cfg.Control.Rate, Ticks: t.Ticks, Missed: t.Missed}
	if n := float64(t.Ticks); n > 0 {
		h.Loop.MeanTick, h.Loop.WorstTick = rounded(t.Took/n, 7), rounded(t.Longest, 7)
		if r.cfg.Rig == nil { // a rig's ticks come when they do
			h.Loop.MeanLate, h.Loop.WorstLate = rounded(t.Late/n, 7), rounded(t.Latest, 7)
		}
	}
	h.Calibration = r.last.Status.Calibration.Rounded()
	status, traffic := r.peers.Status(), r.peers.Traffic()
	if s := h.Sync; s != nil {
		s.Tiles, s.Fetched, s.Missing = status.Tiles, status.Fetched, status.Missing
		s.Unsent, s.Refused, s.Received = r.board.unsent.Load(), traffic.Refused, traffic.Bytes
	}

	peers := map[string]*peerHealth{}
	peer := func(id string) *peerHealth {
		peers[id] = cmp.Or(peers[id], &peerHealth{ID: id, Standing: trusted})
		return peers[id]
	}
	if profile := latest(&r.board.chart).profile; profile != nil {
		along := 0.0
		if r.ahead() != nil {
			along = r.last.Status.Along
		}
		for _, s := range profile.Sources(along, along+aheadCells*r.cfg.Map.Cell) {
			peer(s.Vehicle).Passes = s.Passes
		}
		for _, id := range profile.Distrusted {
			peer(id).Standing = distrusted
		}
	}
	for _, p := range h.Peers {
		peer(p.ID).Standing = excluded
	}
	for id, n := range traffic.ByVehicle {
		peer(id).Refused = n
	}
	h.Peers = h.Peers[:0]
	for _, id := range slices.Sorted(maps.Keys(peers))[:min(len(peers), mostPeers)] {
		h.Peers = append(h.Peers, *peers[id])
	}
}
