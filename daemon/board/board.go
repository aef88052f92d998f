// Package board is all that the daemon needs of the computer it runs on: buses, pins, ports, the
// date and a punctual clock. Tests swap the whole Board for one with a simulated vehicle behind it.
package board

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"go.bug.st/serial"
	"periph.io/x/conn/v3/i2c"

	"roadforce/actuators"
	"roadforce/actuators/pwm"
	"roadforce/config"
	"roadforce/sensors"
)

// Board opens devices. It is safe for concurrent use.
type Board interface {
	// I2C returns a handle of its own on each call, so that a transfer that hangs holds no lock of ours.
	I2C(bus int) (i2c.BusCloser, error)
	// Inputs opens pins of one chip, in order, and reports their edges if asked to.
	Inputs(edges bool, pins ...config.Pin) (sensors.Lines, error)
	// Output opens a pin, which starts inactive. Its levels are 0 and 1.
	Output(pin config.Pin) (actuators.Channel, error)
	// Find returns the one name of a pin that has several, or why it cannot be had. It opens nothing.
	Find(pin config.Pin) (string, error)
	// Serial opens a port whose Read returns nothing once it has been quiet for a time.
	Serial(port config.Serial, quiet time.Duration) (io.ReadWriteCloser, error)
	CAN(name string) (net.Conn, error)
	PWM() pwm.Files

	// Epoch returns the Unix time at which sensors.Now read 0, if a time service vouches for the clock.
	Epoch() sensors.Value
	// SetRealTime gives every thread of this process a real-time priority, or takes it away.
	SetRealTime(on bool) error
	// SleepUntil returns at a time by sensors.Now. It does not allocate.
	SleepUntil(t float64)
}

// Local is this computer. Only on Linux has it more than serial ports.
type Local struct{}

// Serial implements Board.
func (Local) Serial(s config.Serial, quiet time.Duration) (io.ReadWriteCloser, error) {
	port, err := serial.Open(s.Port, &serial.Mode{BaudRate: s.Baud})
	if refused, ok := errors.AsType[*serial.PortError](err); ok && refused.Code() == serial.PermissionDenied {
		err = syscall.EACCES
	} else if ok && refused.Code() == serial.PortBusy {
		err = syscall.EBUSY
	}
	if err != nil {
		return nil, explain(s.Port, err, "Plug the device in. A name under /dev/serial/by-id stays the same when it is.", "dialout")
	}
	if err := errors.Join(port.SetReadTimeout(quiet), port.ResetInputBuffer()); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	return port, nil
}

// PWM implements Board.
func (Local) PWM() pwm.Files { return sysfs("/sys/class/pwm") }

const noPWM = "Enable the board's PWM, with dtoverlay=pwm-2chan on a Raspberry Pi, and check pwm_chip."

type sysfs string

func (root sysfs) ReadFile(name string) ([]byte, error) {
	path := filepath.Join(string(root), name)
	data, err := os.ReadFile(path)
	return data, explain(path, err, noPWM, "gpio")
}

func (root sysfs) WriteFile(name string, data []byte) error {
	path := filepath.Join(string(root), name)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	return explain(path, err, noPWM, "gpio")
}

// explain gives the usual failures to open something their remedies. The error stays in the chain.
func explain(what string, err error, ifMissing, group string) error {
	var trouble sensors.Trouble
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		trouble = sensors.Trouble{Cause: "there is no " + what, Remedy: ifMissing}
	case errors.Is(err, syscall.EPERM) && strings.HasPrefix(what, "/dev/"): // a file's mode gives EACCES
		trouble = sensors.Trouble{Cause: "no permission for " + what, Remedy: fmt.Sprintf("Under systemd, add DeviceAllow=%s rw with systemctl edit roadforce.", what)}
	case errors.Is(err, fs.ErrPermission):
		trouble = sensors.Trouble{Cause: "no permission for " + what, Remedy: fmt.Sprintf("Add this user to the group that owns it, usually %s.", group)}
	case errors.Is(err, syscall.EBUSY):
		trouble = sensors.Trouble{Cause: what + " is in use", Remedy: "Stop whatever has it: another roadforce or, on a serial port, gpsd or a login console."}
	case errors.As(err, new(*fs.PathError)):
		return err
	default:
		return fmt.Errorf("%s: %w", what, err)
	}
	return explained{trouble, err}
}

type explained struct {
	sensors.Trouble
	cause error
}

func (e explained) Unwrap() []error { return []error{e.Trouble, e.cause} }
