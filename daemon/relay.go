package daemon

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/road"
	"roadforce/sensors"
)

// The two processes are one binary, and speak gob over a pair of pipes. The loop's says hello, and
// the keeper's answers whether it can start. Then notes go one way and advice the other.
type (
	hello struct {
		ConfigPath   string
		ConfigText   []byte // the file may have changed by the time that a keeper is started again
		Route        []geo.Point
		Closed       bool
		Along, Speed []float64
		About        about
	}
	answer struct {
		Refusal string
		Fatal   bool
	}
	// note holds one of its fields, or says that there are no faults.
	note struct {
		Tick, Report *tick
		Farewell     bool
		Faults       []activeFault
	}
	// advice holds one of its fields.
	advice struct {
		Chart    *plainChart
		Order    *order
		Sighting *sensors.Fix
	}
	plainChart struct {
		Path    int
		Points  []geo.Point // unless the path is the route's
		Profile road.Plain
		Pace    geo.Pace
	}
)

const (
	// lastCall is how long a keeper may take to stop, of the daemon's 5 s.
	lastCall     = 4500 * time.Millisecond
	restartAfter = time.Second
	slowestStart = 5 * time.Second
)

// relay stands for the keeper in the loop's process. It starts the keeper's own, and starts it again
// if it dies; meanwhile the vehicle drives on with the map that it has.
type relay struct {
	hello   hello
	route   *geo.Path
	cell    float64
	queues  *queues
	faults  *faults
	command func() *exec.Cmd
	stopped chan struct{}
}

// process is one run of the keeper.
type process struct {
	cmd    *exec.Cmd
	input  io.Closer
	notes  *gob.Encoder
	advice *gob.Decoder
}

func startRelay(ctx context.Context, run *run) (*relay, error) {
	cfg, route, faults := run.cfg, pathOf(run.route), run.faults
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(lastCall, kill) })
	r := &relay{
		hello: hello{ConfigPath: cfg.Path, ConfigText: cfg.Text, About: run.about()}, route: route, cell: cfg.Map.Cell,
		queues: run.loop.queues, faults: faults, command: func() *exec.Cmd { return run.Keeper(life) }, stopped: make(chan struct{}),
	}
	if route != nil {
		r.hello.Route, r.hello.Closed = route.Points(), route.Closed()
		r.hello.Along, r.hello.Speed = run.route.Along, run.route.Speed
	}
	// A disk that hangs must not keep the outputs from being made safe, or the vehicle from driving.
	started, impatient := make(chan error), make(chan struct{})
	go func() {
		p, err := r.start()
		select {
		case started <- err:
			if err != nil {
				return
			}
		case <-impatient:
		}
		r.run(p, err)
	}()
	select {
	case err := <-started:
		return r, err
	case <-time.After(slowestStart):
		close(impatient)
		faults.set(keeperDown, errors.New("it is slow to start"))
		return r, nil
	}
}

// stop returns once the keeper has had every tick, and has exited.
func (r *relay) stop() {
	r.queues.close()
	<-r.stopped
}

func (r *relay) start() (*process, error) {
	cmd := r.command()
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the keeper's process: %w", err)
	}
	p := &process{cmd, in, gob.NewEncoder(in), gob.NewDecoder(out)}
	var a answer
	if err = p.notes.Encode(r.hello); err == nil {
		err = p.advice.Decode(&a)
	}
	if err == nil && a.Refusal == "" {
		return p, nil
	}
	in.Close()
	if ended := cmd.Wait(); a.Refusal == "" {
		return nil, fmt.Errorf("the keeper's process did not start: %w", errors.Join(err, ended))
	}
	if a.Fatal {
		return nil, Fatal(errors.New(a.Refusal))
	}
	return nil, errors.New(a.Refusal)
}

func (r *relay) run(p *process, err error) {
	defer close(r.stopped)
	for ; ; p, err = r.start() {
		if r.faults.set(keeperDown, err); err == nil {
			if err = r.serve(p); err == nil {
				return
			}
			r.faults.set(keeperDown, err)
		}
		// Ticks wait in their queue, but a report is stale by then.
		for pause := time.After(restartAfter); pause != nil; {
			select {
			case _, open := <-r.queues.reports:
				if !open {
					return
				}
			case <-pause:
				pause = nil
			}
		}
	}
}

// serve returns once the process has exited, with nil if that was at our request.
func (r *relay) serve(p *process) error {
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		r.receive(p.advice)
	}()
	err := r.send(p.notes)
	p.input.Close()
	<-gone
	if ended := p.cmd.Wait(); err != nil || ended != nil {
		return fmt.Errorf("the keeper's process ended: %w", errors.Join(ended, err))
	}
	return nil
}

func (r *relay) send(notes *gob.Encoder) (err error) {
	var t tick // one for all, so that a tick makes no garbage
	var open bool
	asTick, asReport := note{Tick: &t}, note{Report: &t}
	ticks, reports := r.queues.learning.ticks, r.queues.reports
	for check := time.Tick(healthEvery / 2); err == nil && (ticks != nil || reports != nil); {
		select {
		case t, open = <-ticks:
			if !open {
				ticks = nil
				continue
			}
			err = notes.Encode(&asTick)
		case t, open = <-reports:
			if !open {
				reports = nil
				continue
			}
			err = notes.Encode(&asReport)
		case <-check:
			err = notes.Encode(note{Faults: r.faults.list()})
		}
	}
	if err != nil {
		return err
	}
	return notes.Encode(note{Farewell: true})
}

// receive keeps one Path for as long as the keeper does, since a new one has the vehicle found anew.
func (r *relay) receive(from *gob.Decoder) {
	for number, path := 0, r.route; ; {
		var a advice
		err := from.Decode(&a)
		if err == nil && a.Order != nil {
			r.queues.instruct(*a.Order)
			continue
		}
		if err == nil && a.Sighting != nil {
			replace(r.queues.sightings, *a.Sighting)
			continue
		}
		c := a.Chart
		if err == nil && c.Path != number {
			number = c.Path
			path, _, err = geo.NewPath(c.Points, false)
		}
		if err != nil {
			return
		}
		replace(r.queues.charts, chart{c.Profile.Along(path, r.cell), number, c.Pace})
	}
}
