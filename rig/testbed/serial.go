package testbed

import (
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"roadforce/config"
	"roadforce/sensors"
	"roadforce/sensors/nmea/nmeatest"
)

// cable is a pseudo-terminal, with a link to it where a config expects a serial port.
type cable struct {
	device, port *os.File
	link         string
	out          chan []byte
}

func (b *Bed) plug(s config.Serial) *cable {
	device, port, err := pty.Open()
	if err != nil {
		b.tb.Fatal(err)
	}
	_, err = term.MakeRaw(int(port.Fd()))
	b.check(errors.Join(err, os.Symlink(port.Name(), s.Port)))
	raw, err := port.SyscallConn()
	b.check(err)
	c := &cable{device, port, s.Port, make(chan []byte, 8)}
	go func() {
		for forget := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-forget:
				// A real port forgets that it was taken once its last user has gone, but we keep this one open.
				_ = raw.Control(func(fd uintptr) { _ = unix.IoctlSetInt(int(fd), unix.TIOCNXCL, 0) })
			case data := <-c.out:
				if _, err := device.Write(data); err != nil {
					return
				}
			case <-b.tb.Context().Done():
				return
			}
		}
	}()
	b.tb.Cleanup(c.pull)
	return c
}

// send drops what nobody reads, as a wire does.
func (c *cable) send(data []byte) {
	select {
	case c.out <- data:
	default:
	}
}

func (c *cable) pull() {
	os.Remove(c.link)
	c.port.Close()
	c.device.Close()
}

// receiver is a satellite receiver, on one of its two links.
type receiver struct {
	cable *cable
	ublox *ublox
	fixes int
}

// Plug connects the receiver's serial cable.
func (b *Bed) Plug() {
	c := b.plug(b.h.Position.Serial)
	b.Do(func(*World) { b.receiver.cable = c })
}

// Unplug pulls it out, as from a USB socket.
func (b *Bed) Unplug() {
	b.Do(func(*World) {
		b.receiver.cable.pull()
		b.receiver.cable = nil
	})
}

// sendFix adds what a real line carries as well: binary messages, and now and then a damaged sentence.
func (b *Bed) sendFix(f sensors.Fix) {
	r := &b.receiver
	at := time.UnixMilli(int64(math.Round(f.Time * 1e3))).UTC()
	clock, date := at.Format("150405.000"), at.Format("020106")
	angle := func(degrees float64, digits int, signs string) string {
		whole, part := math.Modf(math.Abs(degrees))
		return fmt.Sprintf("%0*.0f%010.7f,%c", digits, whole, 60*part, signs[math.Float64bits(degrees)>>63])
	}
	place := angle(f.Lat, 2, "NS") + "," + angle(f.Lon, 3, "EW")
	text := nmeatest.Sentences(
		fmt.Sprintf("GNRMC,%s,A,%s,%.3f,%.1f,%s,,,D", clock, place, f.Speed.V*3600/1852, f.Course.V, date),
		fmt.Sprintf("GNGGA,%s,%s,2,12,0.8,400.0,M,47.0,M,,", clock, place),
		fmt.Sprintf("GNGST,%s,1.0,%[2]g,%[2]g,0,%[2]g,%[2]g,1.0", clock, f.Accuracy.V),
	)
	if b.world.NoSky {
		text = nmeatest.Sentences(fmt.Sprintf("GNRMC,%s,V,,,,,,,%s,,,N", clock, date))
	}
	data := append([]byte("\xb5\x62\x01\x07$\x00\xff*"), text...)
	if r.fixes++; r.fixes%17 == 0 {
		data[30] ^= 1
	}
	if r.cable != nil {
		r.cable.send(data)
	}
	if r.ublox != nil && len(r.ublox.waiting) < 4096 {
		r.ublox.waiting = append(r.ublox.waiting, data...)
	}
}
