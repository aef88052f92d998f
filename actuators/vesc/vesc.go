package vesc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
	"time"
)

const (
	// Quiet is how long the port must wait for a byte before it returns none.
	Quiet = 20 * time.Millisecond
	// patience is how long a report may take. At 115200 baud it takes 7 ms.
	patience = 100 * time.Millisecond
	// trusted is how long after its last report a VESC is taken to hear us. A serial port takes
	// every write, also with its cable cut.
	trusted = 250 * time.Millisecond
)

// ErrSilent is the error of a VESC that does not answer.
var ErrSilent = errors.New("the VESC does not answer")

// Link is the serial line to a VESC. One goroutine may Read while another commands.
type Link struct {
	port    io.ReadWriteCloser
	decoder decoder
	writing sync.Mutex

	mu    sync.Mutex
	heard time.Time
	fault byte
}

// NewLink takes over a port that returns no bytes and no error once it has been Quiet.
func NewLink(port io.ReadWriteCloser) *Link { return &Link{port: port} }

// Read asks for a report, and waits for it. Asking does not keep the VESC's own timeout from
// stopping the motor; only commands do.
func (l *Link) Read() (Values, error) {
	if err := l.send([]byte{getValues}); err != nil {
		return Values{}, err
	}
	var buffer [512]byte // room for reports that came late, so that they are passed over
	for asked := time.Now(); time.Since(asked) < patience; {
		n, err := l.port.Read(buffer[:])
		if err != nil {
			return Values{}, err
		}
		if v, ok := l.decoder.decode(buffer[:n]); ok {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.heard, l.fault = time.Now(), v.Fault
			return v, nil
		}
	}
	return Values{}, ErrSilent
}

// Set drives the motor with a positive current in amperes, and brakes it with a negative one.
// It never reverses it. A brake current only damps, so to hold on a slope it uses the handbrake.
//
// The command is sent even if Err is not nil, and that is returned.
func (l *Link) Set(amperes float64, hold bool) error {
	var command byte = setCurrent
	switch {
	case amperes < 0 && hold:
		command = setHandbrake
	case amperes < 0:
		command = setBrakeCurrent
	}
	if err := l.send(binary.BigEndian.AppendUint32([]byte{command}, uint32(math.Round(1000*math.Abs(amperes))))); err != nil {
		return err
	}
	return l.Err()
}

// Err says why the VESC would not obey a command, going by its last report.
func (l *Link) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case time.Since(l.heard) > trusted:
		return ErrSilent
	case l.fault != 0:
		return fmt.Errorf("the VESC reports fault %d, which VESC Tool's faults command explains", l.fault)
	}
	return nil
}

func (l *Link) send(payload []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.port.Write(appendPacket(nil, payload))
	return err
}

// Close closes the port. The VESC's own timeout then ends its last command.
func (l *Link) Close() error { return l.port.Close() }
