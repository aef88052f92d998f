// Package demo shows the main job with nothing installed: an embedded broker, a few unlike
// simulated vehicles, and a real daemon on each.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"roadforce/config"
	"roadforce/daemon"
	"roadforce/daemon/store"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/mechanisms/sharing"
	"roadforce/rig/broker"
	"roadforce/rig/sim"
)

const (
	fleetName  = "demo"
	roadLength = 600 // m
	// The comparison leaves out the launch and the stop, which no map changes much.
	launch, approach = 30, 30 // m
)

// Options choose how the demo runs.
type Options struct {
	// Seed picks the road, the payloads and the noise.
	Seed uint64
	// Port is the broker's, on loopback; 0 takes any that is free.
	Port int
	// RealTime runs at the vehicles' own pace, and keeps them driving until the context ends.
	RealTime bool
	// Plot is the file to draw the result in.
	Plot string
	// Results and Progress receive text for a person to read.
	Results, Progress io.Writer
}

// world is the demo's road, broker and folder.
type world struct {
	Options
	scene  *sim.Scene
	dir    string
	broker string
	quiet  bool // the daemons log only errors
}

// Run shows the demo. It leaves nothing behind but the plot.
func Run(ctx context.Context, o Options) error {
	dir, err := os.MkdirTemp("", "roadforce")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	mqtt, err := broker.Start(filepath.Join(dir, "broker"), o.Port)
	if err != nil {
		return err
	}
	defer mqtt.Close()
	w := &world{o, sim.Campus(geo.LatLon{Lat: 47.3769, Lon: 8.5417}, roadLength, o.Seed), dir, mqtt.URL(), false}
	if !o.RealTime {
		return w.play(ctx)
	}

	fmt.Fprintf(o.Progress, "Watch with: mosquitto_sub -h 127.0.0.1 -p %d -v -t 'roadforce/v1/%s/#'\n", mqtt.Port(), fleetName)
	if err := w.play(ctx); ctx.Err() == nil {
		return err
	}
	return nil // being interrupted is how it ends
}

func (w *world) play(ctx context.Context) error {
	rng := rand.New(rand.NewPCG(w.Seed, 2))
	scouts := []visit{
		{folder: "cart", machine: sim.Worn(sim.Cart(), rng), shares: true, seed: rng.Uint64()},
		{folder: "van", machine: sim.Worn(sim.Van(), rng), shares: true, seed: rng.Uint64(), manned: true},
		{folder: "robot", machine: sim.Worn(sim.Robot(), rng), shares: true, seed: rng.Uint64(), manned: true},
	}
	// The newcomer's two drives have the same gusts and the same sensor noise.
	blind := visit{folder: "shuttle-alone", machine: sim.Worn(sim.Shuttle(), rng), seed: rng.Uint64()}
	informed := blind
	informed.folder, informed.shares = "shuttle", true

	fmt.Fprintf(w.Progress, "A cart, a van and a delivery robot drive %d m of hills, gravel and mud, and switch off.\n", roadLength)
	if _, err := w.together(ctx, scouts...); err != nil {
		return err
	}
	// What the fleet knows is read before the newcomer has added to it.
	learnt, err := w.fleetMap(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(w.Progress, "A shuttle that has never been there drives it: once alone, and once with their map.")
	records, err := w.together(ctx, blind, informed)
	if err != nil {
		return err
	}
	r := result{scene: w.scene, learnt: learnt, blind: records[0], informed: records[1]}
	if r.oil, err = w.oil(ctx, scouts[1], blind, informed); err != nil {
		return err
	}
	if err := errors.Join(r.print(w.Results), r.draw(w.Plot)); err != nil {
		return err
	}
	fmt.Fprintln(w.Progress, "The plot is in", w.Plot)

	for everyone := slices.Concat(scouts, []visit{informed}); w.RealTime; {
		fmt.Fprintln(w.Progress, "All four drive again. Press Ctrl-C to stop.")
		for i := range everyone {
			everyone[i].seed = rng.Uint64()
		}
		if _, err := w.together(ctx, everyone...); err != nil {
			return err
		}
	}
	return nil
}

// visit is one vehicle's drive along the road.
type visit struct {
	folder         string
	machine        sim.Machine
	manned, shares bool
	seed           uint64
}

// together runs visits side by side, and returns their records.
func (w *world) together(ctx context.Context, visits ...visit) ([]sim.Record, error) {
	records := make([]sim.Record, len(visits))
	group, ctx := errgroup.WithContext(ctx)
	for i, v := range visits {
		group.Go(func() error {
			trip := sim.NewTrip(v.machine, w.scene.Course, sim.Usual(), float64(time.Now().Unix()), v.seed)
			errand := sim.Errand{Scene: w.scene, Trip: trip, Manned: v.manned, RealTime: w.RealTime}
			return w.withDaemon(ctx, v, func(bench *sim.Bench) (err error) {
				records[i], err = errand.Run(ctx, bench)
				return err
			})
		})
	}
	return records, group.Wait()
}

// withDaemon runs a visit's daemon, from a config file like any other, while use is at its bench.
func (w *world) withDaemon(ctx context.Context, v visit, use func(*sim.Bench) error) error {
	setup, dir := w.scene.Setup(v.machine, string(config.Drive)), filepath.Join(w.dir, v.folder)
	if v.manned {
		setup.Mode = string(config.Observe)
	}
	if v.shares {
		setup.Fleet, setup.Broker = fleetName, w.broker
	}
	if err := setup.Write(dir); err != nil {
		return err
	}
	cfg, err := config.Load(filepath.Join(dir, sim.ConfigFile))
	if err != nil {
		return err
	}
	bench, err := sim.Listen(cfg.Rig.Socket)
	if err != nil {
		return err
	}
	defer bench.Close()

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	level := slog.LevelWarn
	if w.quiet {
		level = slog.LevelError
	}
	log := slog.New(slog.NewTextHandler(w.Progress, &slog.HandlerOptions{Level: level})).With("vehicle", v.folder)
	stopped := make(chan error)
	go func() { stopped <- daemon.Run(running, cfg, daemon.Host{Log: log}) }()
	err = use(bench)
	stop()
	if err = errors.Join(err, <-stopped); err != nil {
		return fmt.Errorf("%s: %w", v.folder, err)
	}
	return nil
}

// fleetMap parks a vehicle at the start until it has the road's tiles, and returns its map, metre by metre.
func (w *world) fleetMap(ctx context.Context) (cells []road.Cell, err error) {
	v := visit{folder: "surveyor", machine: sim.Exact(sim.Cart()), manned: true, shares: true}
	v.machine.Spec.ID = v.folder
	err = w.withDaemon(ctx, v, func(bench *sim.Bench) error {
		_, err := bench.Exchange(sim.NewTrip(v.machine, w.scene.Course, sim.Usual(), float64(time.Now().Unix()), 0).Sense())
		return err
	})
	if err != nil {
		return nil, err
	}
	db, err := store.OpenReadOnly(filepath.Join(w.dir, v.folder, sim.MapDir))
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for along, profile := range daemon.Profile(daemon.Library(db, &config.Config{Map: config.Map{Description: sharing.Default()}}, func(failure error) { err = failure }), w.scene.Route.Path, 1) {
		cells = append(cells, profile.At(along))
	}
	return cells, err
}
