package can

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"time"

	einride "go.einride.tech/can"
	"go.einride.tech/can/pkg/socketcan"

	"roadforce/sensors"
)

const (
	// askEvery is the time that ISO 15765-4 gives a control unit to answer.
	askEvery = 50 * time.Millisecond
	// silence is how long a bus may give no signal. A parked car is then asked only once in that
	// time, so that it can go to sleep.
	silence = 2 * time.Second
)

var errSilent = sensors.Trouble{
	Cause:  "no OBD-II or J1939 signal arrives",
	Remedy: "Switch the ignition on, and check the bit rate. A car answers only when asked: see [can] poll.",
}

// Signals is the newest of everything that a bus has said.
type Signals struct {
	Samples [SignalCount]sensors.Sample
	Fix     sensors.Fix
}

// Polling says which OBD-II signals to ask for. The zero Polling never sends a frame.
type Polling struct {
	Signals  []Signal
	Extended bool // the vehicle uses 29-bit IDs
}

// Bus reads a SocketCAN interface.
type Bus struct {
	conn    net.Conn
	frames  *socketcan.Receiver
	polling Polling
	decoder Decoder
	signals Signals

	asked int
	due   time.Time
	quiet bool
}

// NewBus takes over a raw CAN socket.
func NewBus(conn net.Conn, polling Polling) *Bus {
	return &Bus{conn: conn, frames: socketcan.NewReceiver(conn), polling: polling}
}

// Read waits for a frame that says something.
func (b *Bus) Read() (Signals, error) {
	for began := time.Now(); time.Since(began) < silence; {
		if err := b.ask(); err != nil {
			return b.signals, err
		}
		if b.frames.Receive() {
			if b.take() {
				b.quiet = false
				return b.signals, nil
			}
			continue
		}
		if err := b.frames.Err(); !errors.Is(err, os.ErrDeadlineExceeded) {
			return b.signals, errors.Join(err, net.ErrClosed)
		}
		b.frames = socketcan.NewReceiver(b.conn) // a receiver keeps its first error
	}
	b.quiet = true
	return b.signals, errSilent
}

func (b *Bus) take() bool {
	f, now := b.frames.Frame(), sensors.Now()
	var m Message
	if b.frames.HasErrorFrame() || f.IsRemote || !b.decoder.Decode(Frame{now, f.ID, f.IsExtended, f.Data[:min(f.Length, 8)]}, &m) {
		return false
	}
	for i, v := range m.Signals {
		if v.Known {
			b.signals.Samples[i] = sensors.Sample{V: v.V, Time: now}
		}
	}
	if m.HasFix {
		b.signals.Fix = m.Fix
	}
	return true
}

// ask sends the next request if one is due, and has the next read end in time for the one after.
func (b *Bus) ask() error {
	if time.Now().Before(b.due) {
		return nil
	}
	if b.due = time.Now().Add(askEvery); b.quiet {
		b.due = time.Now().Add(silence)
	}
	if err := b.conn.SetDeadline(b.due); err != nil || len(b.polling.Signals) == 0 {
		return err
	}
	b.asked = (b.asked + 1) % len(b.polling.Signals)
	return socketcan.NewTransmitter(b.conn).TransmitFrame(context.Background(), request(b.polling.Signals[b.asked], b.polling.Extended))
}

// request asks every control unit for one parameter of service 01, which only reads.
func request(s Signal, extended bool) einride.Frame {
	const everyUnit, everyUnitExtended, currentData, padding = 0x7DF, 0x18DB33F1, 0x01, 0x55
	id := slices.IndexFunc(pids[:], func(p pid) bool { return p.size > 0 && p.signal == s })
	f := einride.Frame{ID: everyUnit, Length: 8, Data: einride.Data{2, currentData, byte(id), padding, padding, padding, padding, padding}}
	if extended {
		f.ID, f.IsExtended = everyUnitExtended, true
	}
	return f
}

// Close closes the socket.
func (b *Bus) Close() error { return b.conn.Close() }
