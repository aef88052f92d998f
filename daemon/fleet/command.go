package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/time/rate"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
)

// Verb is what a command asks for. Its text is part of the MQTT interface.
type Verb string

// The commands.
const (
	Stop    Verb = "stop"
	Map     Verb = "map"
	Exclude Verb = "exclude"
	Include Verb = "include"
	Target  Verb = "target"
	Go      Verb = "go"
)

// Moves tells whether a command can set a vehicle in motion.
func (v Verb) Moves() bool { return v == Target || v == Go }

// Command is the payload of the command topic.
type Command struct {
	ID string `json:"id"`
	// Expires is Unix time, and is judged by the clock of the vehicle's computer.
	Expires float64 `json:"expires"`
	Verb    Verb    `json:"command"`

	Vehicle string   `json:"vehicle,omitempty"` // to exclude or include
	Lat     *float64 `json:"lat,omitempty"`     // of the map
	Lon     *float64 `json:"lon,omitempty"`
	Speed   *float64 `json:"speed,omitempty"` // the target
}

// Reply is the payload of the reply topic.
type Reply struct {
	ID     string `json:"id"`
	OK     bool   `json:"ok"`
	Error  string `json:"error,omitempty"`
	Result any    `json:"result,omitempty"`
}

// Commands delivers the commands that are well formed, fresh and new. Each wants an Answer. It is never closed.
func (l *Link) Commands() <-chan Command { return l.commands }

// Answer publishes the reply to a command, at most once.
func (l *Link) Answer(c Command, result any, failure error) {
	reply := Reply{ID: c.ID, OK: failure == nil, Result: result}
	if failure != nil {
		reply.Error, reply.Result = failure.Error(), nil
	}
	payload, err := json.Marshal(reply)
	if err != nil {
		payload = encode(Reply{ID: c.ID, Error: err.Error()})
	}
	select {
	case l.replies <- payload:
	default:
	}
}

func decodeCommand(payload []byte) (c Command, err error) {
	err = json.Unmarshal(payload, &c)
	if !vehicle.ValidName(c.ID) {
		c.ID = ""
	}
	switch {
	case err != nil:
		return c, fmt.Errorf("not a command: %w", err)
	case c.ID == "":
		return c, errors.New("a command needs an id of 1 to 64 letters, digits, _ and -")
	case c.Expires <= 0:
		return c, errors.New("a command needs expires, in Unix time")
	}
	return c, c.Validate()
}

// Validate checks that a command is known, and has what it needs.
func (c Command) Validate() error {
	switch c.Verb {
	case Stop, Go:
	case Map:
		if c.Lat == nil || c.Lon == nil || !(geo.LatLon{Lat: *c.Lat, Lon: *c.Lon}).Valid() {
			return errors.New("map needs lat and lon, in degrees")
		}
	case Exclude, Include:
		if !vehicle.ValidName(c.Vehicle) {
			return fmt.Errorf("%s needs a vehicle's id", c.Verb)
		}
	case Target:
		if c.Speed == nil || !(*c.Speed >= 0 && *c.Speed <= vehicle.MaxSpeed) {
			return fmt.Errorf("target needs a speed from 0 to %d m/s", vehicle.MaxSpeed)
		}
	default:
		return fmt.Errorf("%.40q is not a command; they are stop, map, exclude, include, target and go", c.Verb)
	}
	return nil
}

const (
	// A command may expire at most this far ahead, or a clock that is behind would take old ones for fresh.
	// A stop is safe at any time, and has no such limit.
	longestLife, longestMotion = 600.0, 10.0 // s
	// commandRate is how many a second are looked at, other than stops.
	commandRate  = 100
	mostRecalled = 8192
)

// ledger recalls the commands that have not yet expired.
type ledger struct {
	expiries map[string]float64
	allowed  *rate.Limiter
}

func newLedger() ledger {
	return ledger{map[string]float64{}, rate.NewLimiter(commandRate, commandRate)}
}

// enter returns why a command must do nothing, if it must.
func (l *ledger) enter(c Command, retained bool, now time.Time) error {
	unix, longest := float64(now.UnixMilli())/1e3, longestLife
	if c.Verb.Moves() {
		longest = longestMotion
	}
	if len(l.expiries) >= mostRecalled {
		maps.DeleteFunc(l.expiries, func(_ string, expiry float64) bool { return expiry < unix })
	}
	_, repeated := l.expiries[c.ID]
	switch {
	case retained:
		return errors.New("the command was retained")
	case c.Expires < unix:
		return fmt.Errorf("the command has expired; the vehicle's clock reads %.1f", unix)
	case repeated:
		return errors.New("the id has been used before")
	case c.Verb != Stop && c.Expires > unix+longest:
		return fmt.Errorf("the command may expire at most %g s ahead; the vehicle's clock reads %.1f", longest, unix)
	case len(l.expiries) < mostRecalled:
		l.expiries[c.ID] = c.Expires
	case c.Verb != Stop:
		return errors.New("too many commands have yet to expire")
	}
	return nil
}

func (in *inbox) takeCommand(l *letter) error {
	if len(l.payload) == 0 { // a retained one was cleared
		return nil
	}
	c, err := decodeCommand(l.payload)
	allowed := in.ledger.allowed.Allow()
	if !allowed && (err != nil || c.Verb != Stop) {
		return errTooFast
	}
	if err == nil {
		err = in.ledger.enter(c, l.retained, time.Now())
	}
	if err == nil {
		select {
		case in.commands <- c:
			return nil
		default:
			err = errors.New("the vehicle is busy")
		}
	}
	if allowed {
		in.Answer(c, nil, err)
	}
	return err
}
