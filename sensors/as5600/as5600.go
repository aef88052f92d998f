// Package as5600 follows a shaft with the ams AS5600, a 12-bit magnetic angle sensor on I²C.
package as5600

import (
	"encoding/binary"
	"math"
	"time"

	"periph.io/x/conn/v3/i2c"

	"roadforce/sensors"
	"roadforce/sensors/wheel"
)

const (
	// Address cannot be changed.
	Address = 0x36
	// Every is how often the chip should be read.
	Every = 4 * time.Millisecond

	statusRegister = 0x0B // RAW ANGLE follows it, high byte first
	magnetDetected = 1 << 5
	steps          = 1 << 12
)

var errNoMagnet = sensors.Trouble{Cause: "the AS5600 finds no magnet", Remedy: "Centre a diametric magnet 0.5 to 3 mm above the chip."}

// Shaft counts whole turns as well as the angle.
type Shaft struct {
	dev           i2c.Dev
	bus           i2c.BusCloser
	metresPerTurn float64

	turns, rate float64 // and turns a second
	quickest    float64 // transfer, s
	odometry    wheel.Odometry
}

// New takes over a bus. The metres are negative if the angle falls as the vehicle goes forward.
func New(bus i2c.BusCloser, metresPerTurn float64) *Shaft {
	return &Shaft{dev: i2c.Dev{Bus: bus, Addr: Address}, bus: bus, metresPerTurn: metresPerTurn, quickest: math.Inf(1)}
}

// Read measures the angle. A transfer that was held up is not used, since there is no telling
// when in it the angle was true.
func (s *Shaft) Read() (wheel.Odometry, error) {
	const leeway = 0.2e-3 // s: 1% of a tick at 50 Hz
	var data [3]byte
	before := sensors.Now()
	if err := s.dev.Tx([]byte{statusRegister}, data[:]); err != nil {
		return wheel.Odometry{}, err
	}
	after := sensors.Now()
	if data[0]&magnetDetected == 0 {
		return wheel.Odometry{}, errNoMagnet
	}
	// The bar rises slowly, in case the bus has become slower for good.
	if s.quickest = min(1.01*s.quickest, after-before); after-before <= s.quickest+leeway {
		s.follow(float64(binary.BigEndian.Uint16(data[1:])%steps)/steps, (before+after)/2)
	}
	return s.odometry, nil
}

// follow takes the turn that is nearest to where the last speed would have brought the shaft.
func (s *Shaft) follow(angle, now float64) {
	const longest = 0.1 // s; after more, whole turns may have been missed
	o := &s.odometry
	dt := now - o.Time
	turns := angle + math.Round(s.turns+s.rate*dt-angle)
	if s.rate = (turns - s.turns) / dt; dt > longest {
		o.Since, s.rate = now, 0
	}
	s.turns = turns
	o.Metres, o.Time, o.Seen = turns*s.metresPerTurn, now, now
}

// Close closes the bus.
func (s *Shaft) Close() error { return s.bus.Close() }
