package nmea

import (
	"io"
	"slices"
	"time"

	"roadforce/sensors"
)

// Quiet is how long a port must wait for a byte before it returns none. A receiver sends each
// epoch in one burst, which a USB adapter may split by 16 ms.
const Quiet = 30 * time.Millisecond

// patience is how long a receiver may give no fix, in seconds. The slowest send one a second.
const patience = 2.5

var (
	errSilent = sensors.Trouble{Cause: "the receiver sends nothing", Remedy: "Check its power, and that its output reaches this port."}
	errNoise  = sensors.Trouble{Cause: "the receiver's bytes are not NMEA", Remedy: "Check the baud rate, and switch on its RMC and GGA sentences."}
	errNoFix  = sensors.Trouble{Cause: "the receiver has no fix", Remedy: "Give its antenna a view of the sky. A cold start takes a minute."}
)

// Receiver reads a live satellite receiver, and moves its fixes to the clock of sensors.Now.
type Receiver struct {
	port    io.ReadCloser
	latency float64
	decoder Decoder
	buffer  [256]byte
	unread  []byte
	delays  []float64 // of the last fixes: their arrival on our clock, less their time on the receiver's
}

// NewReceiver reads a port that returns no bytes and no error once it has been Quiet. Latency is
// the time in seconds from a fix being true to the receiver beginning to send it.
func NewReceiver(port io.ReadCloser, latency float64) *Receiver {
	return &Receiver{port: port, latency: latency}
}

// Read waits for the next fix.
func (r *Receiver) Read() (sensors.Sighting, error) {
	trouble, intact := errSilent, r.decoder.Intact
	for deadline := sensors.Now() + patience; sensors.Now() < deadline; {
		fix, rest, ok := r.decoder.Decode(r.unread)
		if r.unread = rest; ok {
			return r.sighting(fix), nil
		}
		n, err := r.port.Read(r.buffer[:])
		if err != nil {
			return sensors.Sighting{}, err
		}
		if r.unread, r.decoder.Clock = r.buffer[:n], sensors.Now(); n > 0 {
			trouble = errNoise
		} else if fix, ok := r.decoder.Flush(); ok {
			return r.sighting(fix), nil
		}
	}
	if r.decoder.Intact > intact {
		trouble = errNoFix
	}
	return sensors.Sighting{}, trouble
}

// sighting ties the two clocks by the promptest of the recent fixes, so that the jitter of a
// serial port or a busy board does not become an error in position.
func (r *Receiver) sighting(f Fix) sensors.Sighting {
	const (
		remembered = 16
		leap       = 1.0 // s; a fix that seems this much later than others has had its clock set
	)
	delay := f.Arrived - f.Time
	r.delays = slices.DeleteFunc(r.delays, func(d float64) bool { return delay-d > leap })
	if len(r.delays) == remembered {
		r.delays = slices.Delete(r.delays, 0, 1)
	}
	r.delays = append(r.delays, delay)

	s := sensors.Sighting{Fix: f.Fix}
	if s.Time += slices.Min(r.delays) - r.latency; f.Dated {
		s.Epoch = sensors.Measured(f.Time - s.Time)
	}
	return s
}

// Close closes the port.
func (r *Receiver) Close() error { return r.port.Close() }
