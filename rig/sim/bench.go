package sim

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"net"
	"time"

	"roadforce/sensors"
	"roadforce/sensors/riglink"
)

// patience is how long a bench waits for a daemon: it may hold an answer for 3 s.
const patience = 10 * time.Second

// Bench is the rig's end of the rig link.
type Bench struct {
	listener *net.UnixListener
	conn     net.Conn
	answers  *json.Decoder
}

// Listen opens a socket for a daemon to connect to.
func Listen(socket string) (*Bench, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	return &Bench{listener: listener}, nil
}

// Exchange sends a reading and returns the daemon's answer. It waits for a daemon if none is connected.
func (b *Bench) Exchange(r sensors.Reading) (riglink.Answer, error) { return b.Show(r, nil) }

// Show is Exchange with a picture, unless that is nil.
func (b *Bench) Show(r sensors.Reading, picture *image.Gray) (riglink.Answer, error) {
	frame := riglink.NewFrame(r)
	var err error
	if picture != nil {
		var file bytes.Buffer
		if err = jpeg.Encode(&file, picture, nil); err == nil {
			frame.Image, err = json.Marshal(file.Bytes())
		}
	}
	line, failed := json.Marshal(frame)
	if err = errors.Join(err, failed); err != nil {
		return riglink.Answer{}, err
	}
	return b.Send(line)
}

// Send is Exchange for a line that is already written, or is no frame at all.
func (b *Bench) Send(line []byte) (answer riglink.Answer, err error) {
	deadline := time.Now().Add(patience)
	if b.conn == nil {
		if err := b.listener.SetDeadline(deadline); err != nil {
			return answer, err
		}
		if b.conn, err = b.listener.Accept(); err != nil {
			return answer, fmt.Errorf("wait for a daemon: %w", err)
		}
		b.answers = json.NewDecoder(bufio.NewReader(b.conn))
	}
	if err := b.conn.SetDeadline(deadline); err != nil {
		return answer, err
	}
	if _, err := b.conn.Write(append(line, '\n')); err != nil {
		return answer, err
	}
	err = b.answers.Decode(&answer)
	return answer, err
}

// HangUp ends the connection, and with it the daemon's trip. The next Exchange waits for another.
func (b *Bench) HangUp() error {
	if b.conn == nil {
		return nil
	}
	defer func() { b.conn = nil }()
	return b.conn.Close()
}

// Close hangs up and removes the socket.
func (b *Bench) Close() error { return errors.Join(b.HangUp(), b.listener.Close()) }
