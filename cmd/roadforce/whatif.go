package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/vehicle"
	"roadforce/rig/whatif"
)

// verdict is what whatif prints.
type verdict struct {
	Mapped   float64        `json:"mapped"`
	Pass     string         `json:"pass,omitempty"`
	Recorded *whatif.Answer `json:"recorded,omitempty"`
	whatif.Answer
}

func newWhatIf() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "whatif --config FILE [ROUTE]",
		Short: "Predict a trip from the map, or replay a recorded pass with something changed",
		Long: `Say whether the configured vehicle can drive a route, how long it takes, how much energy it needs, and
where it stalls or slides. With --pass, say what would have happened on a recorded pass, with its own
driver and gusts, in another vehicle or with an earlier brake. The route is the config's unless one is given.`,
		Example: "  roadforce whatif -c cart.toml --payload 200 --plot trip.png\n  roadforce whatif -c cart.toml --pass van --brake-earlier 2",
		Args:    operands(0, 1),
	}
	flags, survey := cmd.Flags(), routeFlags(cmd)
	payload, runs := flags.Float64("payload", 0, "more mass, in `kg`"), flags.Int("runs", 20, "how many worlds to draw from the map's uncertainty")
	pass := flags.String("pass", "", "replay this `vehicle`'s newest pass; van:2 is the one before")
	instead := flags.String("instead", "", "with --pass: the config `file` of another vehicle to put in its place")
	earlier := flags.Float64("brake-earlier", 0, "with --pass: begin the last braking so many `seconds` sooner")
	plot, asJSON := flags.String("plot", "", "a PNG `file` to draw the answer in"), flags.Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *runs < 2 || *runs > 1000:
			return errors.New("--runs must be from 2 to 1000")
		case !(*earlier >= 0 && *earlier <= 600):
			return errors.New("--brake-earlier must be from 0 to 600 seconds")
		case *pass != "" && flags.Changed("context"):
			return errors.New("a recorded pass has its own context, so --context does not go with --pass")
		case *pass == "" && (*instead != "" || *earlier > 0):
			return errors.New("--instead and --brake-earlier change a recorded pass, so they need --pass")
		}
		return survey(args, func(cfg *config.Config, route *geo.Route, library func() road.Library) (err error) {
			q := &whatif.Question{Cell: cfg.Map.Cell, Payload: *payload, Now: float64(time.Now().Unix()), Runs: *runs}
			var drive road.Drive
			change := whatif.Change{BrakeEarlier: *earlier}
			if *pass != "" {
				if drive, err = findPass(road.Drives(route.Path, q.Cell, library()), *pass); err != nil {
					return err
				}
				cfg.Vehicle, cfg.Context, q.Now = drive.Header.Spec, drive.Header.Context, drive.Time
			}
			mass := cfg.Vehicle.Mass
			if *instead != "" {
				other, err := config.Load(*instead)
				if err != nil {
					return err
				}
				change.Vehicle, mass = &other.Vehicle, other.Vehicle.Mass
			}
			if !(*payload >= -0.9*mass && *payload <= vehicle.MaxMass) {
				return fmt.Errorf("--payload must be from %g to %g kg", -0.9*mass, float64(vehicle.MaxMass))
			}
			q.Profile = road.NewSurvey(route.Path, q.Cell).Cover(0, route.Path.Length(), library())
			v := verdict{Mapped: math.Round(1e3*q.Mapped()) / 1e3, Pass: *pass}
			if *pass == "" {
				v.Answer, err = predictTrip(cmd, cfg, route, q, len(args) == 0)
			} else {
				v.Recorded = new(whatif.Answer)
				*v.Recorded, v.Answer, err = q.Redo(drive, change)
			}
			if err == nil && *plot != "" {
				err = q.Plot(*plot, v.Answer, v.Recorded)
			}
			if err != nil {
				return err
			} else if *asJSON {
				return printJSON(cmd.OutOrStdout(), v)
			}
			return v.print(cmd.OutOrStdout())
		})
	}
	return cmd
}

func findPass(drives []road.Drive, name string) (road.Drive, error) {
	id, number, counted := strings.Cut(name, ":")
	back := 1
	if counted {
		if _, err := fmt.Sscan(number, &back); err != nil || back < 1 {
			return road.Drive{}, fmt.Errorf("--pass %.80q is not a vehicle's id, or one with a count as in van:2", name)
		}
	}
	var ids []string
	for _, d := range drives {
		ids = append(ids, d.Vehicle)
	}
	if drives = slices.DeleteFunc(drives, func(d road.Drive) bool { return d.Vehicle != id }); len(drives) < back {
		slices.Sort(ids)
		return road.Drive{}, fmt.Errorf("the map has %d passes of %.64q along the route; it has passes of %.500s", len(drives), id, listed(slices.Compact(ids)))
	}
	return drives[len(drives)-back], nil
}

// predictTrip follows the config's policy only on the config's own route.
func predictTrip(cmd *cobra.Command, cfg *config.Config, route *geo.Route, q *whatif.Question, ownRoute bool) (a whatif.Answer, err error) {
	if err := cfg.ThrottleModel(); err != nil {
		return a, err
	} else if cfg.Vehicle.Brake(1, 0) == 0 {
		return a, fmt.Errorf("%s: [vehicle] needs max_brake_force_n, to plan the stops", cfg.Path)
	} else if !slices.ContainsFunc(route.Speed, func(v float64) bool { return v > 0 }) {
		return a, errors.New("the route has no speeds; add them, or set [control] cruise_m_s")
	}
	var policy *imitation.Policy
	if ownRoute {
		if policy, err = cfg.LoadPolicy(route.Path); err != nil {
			return a, err
		}
	}
	pace := func(run int) (p geo.Pace) {
		if policy != nil {
			p, _ = policy.Follow(rand.New(rand.NewPCG(uint64(run), 1)).Float64).Pace(math.NaN(), cfg.View(cfg.Context).Traits())
		}
		return p
	}
	var turn sync.Mutex
	bar, settings := newProgress("driving", int64(q.Runs)), daemon.Settings(cfg, route)
	defer bar.clear()
	settings.Rate = max(settings.Rate, 20) // a config that only observes may have less
	return q.Drive(cmd.Context(), settings, pace, func() {
		turn.Lock()
		defer turn.Unlock()
		bar.add(1)
	})
}

func (v verdict) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, of func(*whatif.Answer) whatif.Range) {
		if fmt.Fprint(table, name); v.Recorded != nil {
			fmt.Fprintf(table, "\t%.1f", of(v.Recorded).Median)
		}
		r := of(&v.Answer)
		fmt.Fprintf(table, "\t%.1f\t%.1f to %.1f\n", r.Median, r.Low, r.High)
	}
	if v.Recorded != nil {
		fmt.Fprint(table, "\trecorded")
	}
	fmt.Fprintln(table, "\twhat if\t5 to 95%")
	row("time, s", func(a *whatif.Answer) whatif.Range { return a.Time })
	row("energy at the wheels, kJ", func(a *whatif.Answer) whatif.Range { return a.Energy })
	row("ends at, m", func(a *whatif.Answer) whatif.Range { return a.End })
	row("speed there, m/s", func(a *whatif.Answer) whatif.Range { return a.EndSpeed })
	fmt.Fprintf(table, "\nIt gets through in %.0f%% of the runs.\n", 100*v.Finishes)
	for _, m := range v.Mishaps {
		fmt.Fprintf(table, "It %ss between %.0f and %.0f m in %.0f%%.\n", m.Kind, m.From, m.To, 100*m.Share)
	}
	if v.Mapped < 0.95 {
		fmt.Fprintf(table, "The map knows only %.0f%% of the route. The rest is taken for roughly level tarmac.\n", 100*v.Mapped)
	}
	return table.Flush()
}
