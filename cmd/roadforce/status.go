package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"roadforce/daemon"
	"roadforce/daemon/fleet"
)

const (
	// listenFor is long enough to hear a state from every vehicle that is running.
	listenFor = time.Second
	// stateLife is how long a state is shown after it came.
	stateLife = 3 * time.Second
	// mostVehicles bounds the memory that a flood of made-up ids can take.
	mostVehicles = 20_000
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the fleet",
		Long: `Show a table of the vehicles on a broker. On a terminal it is live until interrupted; elsewhere, and with
--json, it is printed once. With neither --config nor --fleet it shows every fleet.`,
		Args: operands(0, 0),
	}
	reach := fleetFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each vehicle's status, health and state, once")
	once := cmd.Flags().Bool("once", false, "print the table once, also on a terminal")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		access, err := reach()
		if err != nil {
			return err
		}
		ctx, stop := context.WithCancelCause(cmd.Context())
		defer stop(nil)
		r, ready := &roster{vehicles: map[string]*member{}}, make(chan struct{})
		go func() { stop(fleet.Observe(ctx, access, func() { close(ready) }, r.note)) }()
		out, table := cmd.OutOrStdout(), ""
		live := terminalWidth(out) > 0 && !*asJSON && !*once
		for due := (<-chan time.Time)(nil); ; {
			select {
			case <-ready:
				ready, due = nil, time.Tick(map[bool]time.Duration{true: listenFor / 4, false: listenFor}[live])
				continue
			case <-ctx.Done():
				if cmd.Context().Err() != nil {
					return nil
				}
				return context.Cause(ctx)
			case <-due:
			}
			members, crowded := r.list()
			if live {
				erase(out, table)
				table = fitted(out, fleetTable(members))
				fmt.Fprint(out, table)
				continue
			}
			if crowded {
				cmd.PrintErrln("so many vehicles answered at once that the broker may have dropped some")
			}
			if *asJSON {
				return printJSON(out, members)
			}
			_, err := fmt.Fprint(out, fleetTable(members))
			return err
		}
	}
	return cmd
}

// member is what a vehicle has said of itself. What it has not, or not as a JSON object, is null.
type member struct {
	Fleet   string          `json:"fleet"`
	ID      string          `json:"id"`
	Status  string          `json:"status"`
	Version string          `json:"version"`
	Health  json.RawMessage `json:"health"`
	State   json.RawMessage `json:"state"`
	heard   time.Time       // the state
}

type roster struct {
	mu       sync.Mutex
	vehicles map[string]*member
	retained int
}

func (r *roster) note(report fleet.Report) {
	const largest = 32 << 10
	r.mu.Lock()
	defer r.mu.Unlock()
	var status struct{ Status, Version string }
	key := report.Fleet + " " + report.Vehicle
	if len(report.Payload) > largest || json.Unmarshal(report.Payload, &status) != nil || r.vehicles[key] == nil && len(r.vehicles) == mostVehicles {
		return
	}
	if report.Retained {
		r.retained++
	}
	m := cmp.Or(r.vehicles[key], &member{Fleet: report.Fleet, ID: report.Vehicle, Status: "unknown"})
	switch r.vehicles[key] = m; report.Topic {
	case "status":
		m.Status, m.Version = cmp.Or(status.Status, "unknown"), status.Version
	case "health":
		m.Health = report.Payload
	case "state":
		m.State, m.heard = report.Payload, time.Now()
	}
}

// list also tells whether the broker's queue may have overflowed.
func (r *roster) list() (members []member, crowded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	members = []member{}
	for _, key := range slices.Sorted(maps.Keys(r.vehicles)) {
		m := *r.vehicles[key]
		if time.Since(m.heard) > stateLife {
			m.State = nil
		}
		members = append(members, m)
	}
	return members, r.retained >= 1000
}

func fleetTable(members []member) string {
	if len(members) == 0 {
		return "no vehicle has been heard of\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FLEET\tVEHICLE\tSTATUS\tGUARD\tPHASE\tSPEED\tTARGET\tSYNC\tFAULTS")
	for _, m := range members {
		cells := m.cells()
		for i, cell := range cells {
			cells[i] = cmp.Or(fmt.Sprintf("%.80s", printable(cell)), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // to memory
	return text.String()
}

// cells leaves out what a vehicle that is not online can no longer vouch for.
func (m *member) cells() []string {
	var health daemon.Health
	var state struct {
		Phase  string
		Speed  *float64
		Target *float64 `json:"target_speed"`
	}
	// What does not parse stays empty.
	_, _ = json.Unmarshal(m.Health, &health), json.Unmarshal(m.State, &state)
	guard, sync := string(health.Guard), ""
	if health.Mode == "observe" {
		guard = "observing"
	}
	switch s := health.Sync; {
	case m.Status == "offline" || m.Status == "lost":
		guard = ""
	case s == nil:
	case s.Fetched < s.Tiles:
		sync = fmt.Sprintf("%d/%d tiles", s.Fetched, s.Tiles)
	case s.Missing > 0:
		sync = fmt.Sprint(s.Missing, " missing")
	case s.Unsent > 0:
		sync = fmt.Sprint(s.Unsent, " unsent")
	default:
		sync = "ok"
	}
	var faults []string
	for _, f := range health.Faults {
		faults = append(faults, f.Code)
	}
	return []string{m.Fleet, m.ID, m.Status, guard, state.Phase, figure(state.Speed, 2), figure(state.Target, 2), sync, strings.Join(faults, " ")}
}

// printable keeps a stranger's text from instructing the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// fitted cuts a table to the terminal, which cannot take back what has scrolled off it.
func fitted(out io.Writer, table string) string {
	width, height, _ := term.GetSize(int(out.(*os.File).Fd()))
	lines := strings.Split(strings.TrimSuffix(table, "\n"), "\n")
	if room := max(2, height-2); len(lines) > room+1 {
		lines = append(lines[:room], fmt.Sprintf("and %d more; --once shows them", len(lines)-room))
	}
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.*s\n", width, line)
	}
	return strings.Join(lines, "")
}

// printJSON prints one line, with nothing in it that a terminal would obey.
func printJSON(out io.Writer, value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(out, printable(string(text)))
	}
	return err
}
