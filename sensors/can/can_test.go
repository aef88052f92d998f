package can_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"roadforce/rig/allocs"
	"roadforce/sensors/can"
)

// heard decodes frames written as ID#DATA, 10 ms apart, and describes what they said. A + waits 3 s.
func heard(t *testing.T, frames string) string {
	t.Helper()
	var (
		d    can.Decoder
		m    can.Message
		f    can.Frame
		said []string
	)
	for text := range strings.FieldsSeq(frames) {
		if f.Time += 0.01; text == "+" {
			f.Time += 3
			continue
		}
		id, data, _ := strings.Cut(text, "#")
		number, _ := strconv.ParseUint(id, 16, 32)
		var err error
		if f.Data, err = hex.DecodeString(data); err != nil {
			t.Fatal(err)
		}
		if f.ID, f.Extended = uint32(number), len(id) == 8; !d.Decode(f, &m) {
			continue
		}
		for s, v := range m.Signals {
			if v.Known {
				said = append(said, fmt.Sprintf("%s=%.6g", can.Signal(s), v.V))
			}
		}
		if fix := m.Fix; m.HasFix {
			said = append(said, fmt.Sprintf("%.7f,%.7f speed=%g course=%g ±%g", fix.Lat, fix.Lon, fix.Speed.Or(-1), fix.Course.Or(-1), fix.Accuracy.Or(-1)))
		}
	}
	return strings.Join(said, " ")
}

func littleEndian(v uint64) string {
	return hex.EncodeToString(binary.LittleEndian.AppendUint64(nil, v))
}

func TestFrames(t *testing.T) {
	var (
		position = " 18FEF31C#" + littleEndian(2_585_000_000|2_007_500_000<<32)
		motion   = "18FEE81C#002D0024FFFFFFFF"
		greeting = "001#33 002#030000000000"
		canmod   = " 003#" + littleEndian(1|138_500_000<<1|170_750_000<<29|3<<58)
		invalid  = " 003#" + littleEndian(138_500_000<<1|170_750_000<<29)
		speed    = " 007#214E000000"
	)
	const at = "48.5000000,-9.2500000 "
	for name, c := range map[string]struct{ frames, want string }{
		"OBD speed":          {"7E8#03410D2400000000", "obd_speed=10"},
		"OBD on 29 bits":     {"18DAF110#04410C1AF8", "obd_rpm=1726"},
		"OBD pedals":         {"7E8#034111FF 7E8#03414533 7E8#03414966 7E8#03415A00", "obd_throttle=1 obd_relative_throttle=0.2 obd_pedal=0.4 obd_relative_pedal=0"},
		"two PIDs":           {"7E8#06410C1AF80D24AA", "obd_speed=10 obd_rpm=1726"},
		"padding is no PID":  {"7E8#03410D240C111111", "obd_speed=10"},
		"an unknown PID":     {"7E8#0541050D0D24", ""},
		"not current data":   {"7DF#02010D 7E8#04420D0024 7E8#037F0112 7E8#10410D2400000000 000007E8#03410D24", ""},
		"cut short":          {"7E8#04410C1A 7E8#03410C1A 7E8#0041 7E8# 0CF00400#607D844814", ""},
		"two control units":  {"7E8#03410D24 7E9#03410D12 7E8#03410D24 + 7E9#03410D12", "obd_speed=10 obd_speed=10 obd_speed=5"},
		"J1939 engine":       {"0CF00400#FFFFFF6813FFFFFF 0CF00300#FF7DFFFFFFFFFFFF", "j1939_rpm=621 j1939_pedal=0.5"},
		"J1939 brake":        {"18F0010B#FFFAFFFFFFFFFFFF", "j1939_brake=1"},
		"J1939 speed":        {"18FEF100#FF0048DFFFFFFFFF 0CFEF100#FF0000CFFFFFFFFF", "j1939_speed=20 j1939_brake_switch=1 j1939_speed=0 j1939_brake_switch=0"},
		"not available":      {"18FEF131#FFFFFFFFFFFFFFFF 18FEF100#FF00FEEFFFFFFFFF 0CF00300#FFFBFFFFFFFFFFFF 18FEF31C#FFFFFFFFFFFFFFFF", ""},
		"an empty unit":      {"18FEF131#FFFFFFFFFFFFFFFF 18FEF100#FF0048FFFFFFFFFF", "j1939_speed=20"},
		"another data page":  {"19FEF100#FF0048FFFFFFFFFF", ""},
		"J1939 position":     {motion + position, at + "speed=10 course=90 ±-1"},
		"stale motion":       {motion + " +" + position, at + "speed=-1 course=-1 ±-1"},
		"off the globe":      {"18FEF31C#0000000000000000", ""},
		"CANmod":             {greeting + speed + canmod + speed, at + "speed=10 course=-1 ±3"},
		"CANmod, no speed":   {greeting + canmod, at + "speed=-1 course=-1 ±3"},
		"CANmod, no fix":     {greeting + speed + invalid + speed, ""},
		"a vehicle's own ID": {"001#0102030405060708" + canmod + speed, ""},
	} {
		if got := heard(t, c.frames); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestJ1939SpeedIgnoresPriorityAddressAndOtherBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, raw := rapid.SliceOfN(rapid.Byte(), 8, 8).Draw(t, "data"), rapid.Uint16().Draw(t, "speed")
		binary.LittleEndian.PutUint16(data[1:], raw)
		id := rapid.Uint32Max(7).Draw(t, "priority")<<26 | 65265<<8 | rapid.Uint32Max(255).Draw(t, "address")
		var m can.Message
		new(can.Decoder).Decode(can.Frame{ID: id, Extended: true, Data: data}, &m)
		if v := m.Signals[can.J1939Speed]; v.Known != (raw <= 0xFAFF) || v.Known && math.Abs(v.V*3.6*256-float64(raw)) > 1e-6 {
			t.Fatalf("%#x gives %+v", raw, v)
		}
	})
}

// FuzzDecoder reads its input as frames: a byte that picks an ID, a length, and the data.
func FuzzDecoder(f *testing.F) {
	ids := []uint32{0x7E8, 0x7E9, 1, 2, 3, 7, 0x18DAF110, 0x0CF00400, 0x0CF00300, 0x18F0010B, 0x18FEF100, 0x18FEE81C, 0x18FEF31C}
	f.Add([]byte("\x00\x07\x06\x41\x0c\x1a\xf8\x0d\x24"))
	f.Add([]byte("\x02\x01a\x03\x06abcdef\x04\x08abcaabaa\x05\x05abcde\x0c\x08abc\x80abc\x80"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var d can.Decoder
		var m can.Message
		for len(data) >= 2 {
			id, end := ids[int(data[0])%len(ids)], min(2+int(data[1]%12), len(data))
			said, filled := d.Decode(can.Frame{ID: id, Extended: id > 0x7FF, Data: data[2:end:end]}, &m), m.HasFix
			for s, v := range m.Signals {
				limit := 1.0
				if name := can.Signal(s).String(); strings.HasSuffix(name, "speed") {
					limit = 71
				} else if strings.HasSuffix(name, "rpm") {
					limit = 16384
				}
				if filled = filled || v.Known; !(0 <= v.V && v.V <= limit) {
					t.Errorf("%s is %g", can.Signal(s), v.V)
				}
			}
			if said != filled || m.HasFix && !(math.Abs(m.Fix.Lat) <= 90 && math.Abs(m.Fix.Lon) <= 180) {
				t.Errorf("%t for %+v", said, m)
			}
			data = data[end:]
		}
	})
}

var engine = can.Frame{ID: 0x0CF00400, Extended: true, Data: make([]byte, 8)}

func TestDecodingAllocatesNothing(t *testing.T) {
	var d can.Decoder
	var m can.Message
	if sites := allocs.Sites(func() { d.Decode(engine, &m) }); sites != nil {
		t.Errorf("allocations: %q", sites)
	}
}

func BenchmarkDecode(b *testing.B) {
	var d can.Decoder
	var m can.Message
	for b.Loop() {
		d.Decode(engine, &m)
	}
}
