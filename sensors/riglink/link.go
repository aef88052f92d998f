package riglink

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"roadforce/sensors"
)

// MaxFrame is the longest line that a rig may send, in bytes. A full frame has about 300, and a small picture.
const MaxFrame = 64 << 10

// ErrFrame marks a line that is not a frame. It still needs an answer, and the link goes on.
var ErrFrame = errors.New("bad frame")

// Link is the daemon's end of one connection to a rig.
type Link struct {
	conn  net.Conn
	lines *bufio.Scanner
	out   *json.Encoder
	count int
	last  *Frame
}

// Dial connects to the rig that listens on a socket.
func Dial(ctx context.Context, socket string) (*Link, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, MaxFrame)
	return &Link{conn: conn, lines: lines, out: json.NewEncoder(conn)}, nil
}

// Read waits for the next frame. It returns io.EOF once the rig has hung up.
func (l *Link) Read() (sensors.Reading, error) {
	for l.lines.Scan() {
		l.count++
		if len(bytes.TrimSpace(l.lines.Bytes())) == 0 {
			continue
		}
		var frame Frame
		var r sensors.Reading
		err := json.Unmarshal(l.lines.Bytes(), &frame)
		if err == nil {
			r, err = frame.Reading()
		}
		if err != nil {
			return r, fmt.Errorf("%w on line %d: %w", ErrFrame, l.count, err)
		}
		l.last = &frame
		return r, nil
	}
	if errors.Is(l.lines.Err(), bufio.ErrTooLong) {
		return sensors.Reading{}, fmt.Errorf("line %d is longer than %d bytes", l.count+1, MaxFrame)
	}
	return sensors.Reading{}, cmp.Or(l.lines.Err(), io.EOF)
}

// Frame returns the last that was read without an error.
func (l *Link) Frame() *Frame { return l.last }

// Write answers the last frame.
func (l *Link) Write(a Answer) error { return l.out.Encode(a) }

// Expire makes Read and Write fail from some time on. It may be called from any goroutine.
func (l *Link) Expire(at time.Time) error { return l.conn.SetDeadline(at) }

// Close hangs up.
func (l *Link) Close() error { return l.conn.Close() }
