package hardware

import (
	"context"
	"errors"
	"fmt"
	"math"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/daemon/board"
	"roadforce/mechanisms/vehicle"
)

const (
	// Above turning the wheels are seen to turn, and below still they have stopped. In m/s.
	turning, still = 0.3, 0.05
	// slowestCutOff is the longest that a cut-off may take, in seconds.
	slowestCutOff = 0.5
)

// exercise tries the outputs of a vehicle whose wheels are off the ground. It goes through the
// guard, so the arming input and the driver's controls end it as they would end a drive.
type exercise struct {
	*Vehicle
	ctx    context.Context
	beat   *Metronome
	guard  actuators.Guard
	settle float64 // s for a command to take its whole effect

	speed, fastest, backmost float64
	spin                     float64 // the throttle that turned the wheels
	silent                   bool    // to the cut-off
}

// Exercise waits up to a minute to be armed, and then tries neutral, the polarity, both end points
// and the cut-off, in about 15 s. It says what each step found, and stops at the first that fails.
func Exercise(ctx context.Context, cfg *config.Config, b board.Board, say func(step, found string)) (err error) {
	e := &exercise{
		Vehicle: Open(cfg, b, true), ctx: ctx, beat: NewMetronome(b, cfg.Control.Rate), guard: actuators.NewGuard(cfg.GuardLimits()),
		settle: 0.2 + cfg.Vehicle.Delay + 3*cfg.Vehicle.Lag,
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	say("arming", "switch the arming input off, and then on")
	if err := e.awaitArming(); err != nil {
		return err
	}
	for _, step := range []struct {
		name string
		try  func() (string, error)
	}{{"neutral", e.neutral}, {"polarity", e.polarity}, {"full drive", e.fullDrive}, {"full brake", e.fullBrake}, {"cut-off", e.cutOff}} {
		found, err := step.try()
		if err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		say(step.name, found)
	}
	return nil
}

func (e *exercise) awaitArming() error {
	const patience = 60 // s
	for range int(patience * e.cfg.Control.Rate) {
		if err := e.tick(0); e.guard.State() == actuators.Armed || e.guard.State() == actuators.Tripped || e.ctx.Err() != nil {
			return err
		}
	}
	return errors.Join(errors.New("the vehicle was not armed within a minute"), e.failures())
}

func (e *exercise) failures() (err error) {
	for _, s := range e.Status() {
		if s.Vital {
			err = errors.Join(err, s.failure())
		}
	}
	return err
}

func (e *exercise) tick(throttle float64) error {
	const travelling = 1.0 // m/s
	before := e.now
	r, fault := e.Read(e.beat.Wait())
	e.speed = r.WheelSpeed.Or(e.speed)
	e.fastest, e.backmost = max(e.fastest, e.speed), min(e.backmost, e.speed)
	e.guard.Engage(e.now-before, Controls(&r), fault)
	e.write(e.guard.Pass(actuators.Request{Throttle: throttle, Speed: e.speed, Target: vehicle.MaxSpeed}), e.silent)
	switch state := e.guard.State(); {
	case e.ctx.Err() != nil:
		return errors.New("interrupted")
	case state == actuators.Tripped:
		return errors.Join(fmt.Errorf("the guard tripped: %s", e.guard.Cause()), e.failures())
	case state != actuators.Armed:
		return fmt.Errorf("ended, because the vehicle is %s", state)
	case r.HasFix && r.Fix.Speed.V > travelling:
		return errors.New("ended, because the fixes show that the vehicle is moving: its wheels must be off the ground")
	}
	return nil
}

// hold gives a throttle, which may change with time, for some seconds or until done.
func (e *exercise) hold(seconds float64, throttle func(t float64) float64, done func() bool) error {
	for began := e.now; e.now-began < seconds && (done == nil || !done()); {
		if err := e.tick(throttle(e.now - began)); err != nil {
			return err
		}
	}
	return nil
}

func steady(throttle float64) func(float64) float64 { return func(float64) float64 { return throttle } }

func (e *exercise) turns() bool { return math.Abs(e.speed) > turning }

func (e *exercise) neutral() (string, error) {
	if err := e.hold(1+e.settle, steady(0), e.turns); err != nil {
		return "", err
	}
	if math.Abs(e.speed) > still {
		return "", fmt.Errorf("the wheels turn at %.2f m/s; trim the output's neutral, or a PCA9685's oscillator_hz", e.speed)
	}
	return "the wheels stand still", nil
}

// polarity raises the throttle slowly, so that the wheels turn no faster than is needed.
func (e *exercise) polarity() (string, error) {
	const rise, most = 0.125, 0.5
	if err := e.hold(most/rise, func(t float64) float64 { e.spin = rise * t; return e.spin }, e.turns); err != nil {
		return "", err
	}
	switch {
	case !e.turns():
		return "", errors.New("half throttle did not turn the wheels; check the motor's power, the cut-off, the output's end points and the wheel sensor")
	case e.speed < 0:
		return "", errors.New("the wheels read backward; if they turned forward, change [wheel] reversed, and if not, swap the motor's wires or the output's end points")
	case !e.cfg.Hardware.Wheel.Signed():
		return fmt.Sprintf("they turn by a throttle of %.2f; the sensor has no direction, so see for yourself that it is forward", e.spin), nil
	}
	return fmt.Sprintf("they turn forward by a throttle of %.2f", e.spin), nil
}

// fullDrive is only a blip. A controller that takes its end point for a fault cuts out at it.
func (e *exercise) fullDrive() (string, error) {
	const blip, enough = 0.3, 5.0 // s, m/s
	before := e.speed
	err := e.hold(blip+e.cfg.Vehicle.Delay, steady(1), func() bool { return e.speed > enough })
	if err == nil {
		err = e.hold(e.cfg.Vehicle.Delay+e.cfg.Vehicle.Lag, steady(0), nil)
	}
	if err == nil && e.fastest < 1.5*before {
		err = fmt.Errorf("the wheels went only from %.2f to %.2f m/s; check the output's full end point", before, e.fastest)
	}
	return fmt.Sprintf("a blip took them to %.2f m/s", e.fastest), err
}

// fullBrake first lets the wheels run down, since their own friction would stop them too.
func (e *exercise) fullBrake() (string, error) {
	const coast, patience = 0.5, 3.0 // s
	fast := e.speed
	if err := e.hold(coast, steady(0), nil); err != nil {
		return "", err
	}
	from, began := e.speed, e.now
	if err := e.hold(patience, steady(-1), func() bool { return e.speed < turning }); err != nil {
		return "", err
	}
	took := e.now - began
	slowed := (from - e.speed) / max(took-e.cfg.Vehicle.Delay, 1/e.cfg.Control.Rate)
	e.backmost = 0
	if err := e.hold(e.settle, steady(-1), func() bool { return e.backmost < -turning }); err != nil {
		return "", err
	}
	switch {
	case e.backmost < -turning || math.Abs(e.speed) > still:
		return "", fmt.Errorf("the wheels turn at %.2f m/s under full brake; check esc, and the brake's end point", e.speed)
	case from < 2*turning:
		return "it does not reverse; the wheels ran down too soon to show the brake, so try it by hand", nil
	case slowed < 1.5*(fast-from)/coast:
		return "", errors.New("the wheels slowed no faster than by themselves; check the brake's channel, power and end points")
	}
	return fmt.Sprintf("it stopped them in %.1f s, and did not reverse", took), nil
}

// cutOff leaves the drive on and goes silent, as a dead daemon does. Driven wheels never slow.
func (e *exercise) cutOff() (string, error) {
	if err := e.hold(3*e.settle, steady(e.spin), e.turns); err != nil {
		return "", err
	}
	if !e.turns() {
		return "", errors.New("the wheels did not turn again after braking")
	}
	e.silent = true
	if err := e.hold(slowestCutOff+e.settle, steady(e.spin), nil); err != nil {
		return "", err
	}
	was := e.speed
	slowed := func() bool { return e.speed < max(still, 0.9*was-still) }
	if err := e.hold(2, steady(e.spin), func() bool { return slowed() || e.speed > 1.2*was+turning }); err != nil {
		return "", err
	}
	if !slowed() {
		return "", fmt.Errorf("the wheels were still driven %g s after the daemon went silent; fit the cut-off of the wiring page, or shorten a VESC's timeout", slowestCutOff)
	}
	return "the drive ended when the daemon went silent", nil
}
