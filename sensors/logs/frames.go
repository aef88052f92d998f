package logs

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"strconv"

	"roadforce/sensors/can"
)

// maxFrameData is the length of the longest CAN FD frame, in bytes.
const maxFrameData = 64

var (
	errNoFrame = errors.New("is not a frame such as (1627274455.0125) can0 7E8#03410D32")
	errNoStamp = errors.New("has no time in seconds; record with candump -L")
)

// frameLine is a line of candump's, as it writes one with -L or with -ta:
//
//	(1627274455.012500) can0 7E8#03410D32
//	(1627274455.012500)  can0  7E8   [4]  03 41 0D 32
type frameLine struct {
	can.Frame
	bus    []byte
	buffer [maxFrameData]byte
}

// parse leaves no Data for a remote request or an error frame.
func (f *frameLine) parse(line []byte) error {
	stamp, line := word(line)
	if len(stamp) < len("(0)") || stamp[0] != '(' || stamp[len(stamp)-1] != ')' {
		return errNoStamp
	}
	var err error
	if f.Time, err = strconv.ParseFloat(string(stamp[1:len(stamp)-1]), 64); err != nil || math.IsNaN(f.Time) || math.IsInf(f.Time, 0) {
		return errNoStamp
	}
	f.bus, line = word(line)
	frame, line := word(line)
	digits, data, compact := bytes.Cut(frame, []byte{'#'})
	id, err := strconv.ParseUint(string(digits), 16, 32)
	if err != nil || len(digits) != 3 && len(digits) != 8 {
		return errNoFrame
	}
	f.ID, f.Extended, f.Data = uint32(id), len(digits) == 8, f.buffer[:0]
	const errorFlag = 1 << 29 // SocketCAN's CAN_ERR_FLAG
	switch {
	case id >= errorFlag:
		return nil
	case compact:
		return f.parseCompact(data)
	}
	return f.parseSpaced(line)
}

func (f *frameLine) parseCompact(data []byte) error {
	switch {
	case len(data) > 0 && data[0] == 'R':
		return nil
	case len(data) > 1 && data[0] == '#': // CAN FD, with a digit of flags
		data = data[2:]
	}
	data, _, _ = bytes.Cut(data, []byte{'_'}) // a length code above 8 follows
	return f.appendHex(data)
}

func (f *frameLine) parseSpaced(line []byte) error {
	length, line := word(line)
	n, err := strconv.ParseUint(string(bytes.Trim(length, "[]")), 10, 8)
	if err != nil {
		return errNoFrame
	}
	if bytes.Contains(line, []byte("remote request")) {
		return nil
	}
	for range n {
		var digits []byte
		if digits, line = word(line); len(digits) != 2 || f.appendHex(digits) != nil {
			return errNoFrame
		}
	}
	return nil
}

func (f *frameLine) appendHex(digits []byte) (err error) {
	if f.Data, err = hex.AppendDecode(f.Data, digits); err != nil || len(f.Data) > maxFrameData {
		return errNoFrame
	}
	return nil
}

// word returns the first run of text without a space or a tab, and what follows it.
func word(text []byte) (first, rest []byte) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}
