package vesc

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// report is -12.5 A at 4,000 ERPM, with a fault code.
func report(fault byte) []byte {
	payload := make([]byte, 74)
	payload[0], payload[53] = getValues, fault
	copy(payload[5:], "\xff\xff\xfb\x1e")
	copy(payload[23:], "\x00\x00\x0f\xa0")
	return appendPacket(nil, payload)
}

// port answers each write with some bytes.
type port struct {
	sent, unread bytes.Buffer
	answer       []byte
}

func (p *port) Write(data []byte) (int, error) { p.unread.Write(p.answer); return p.sent.Write(data) }
func (p *port) Read(data []byte) (int, error)  { return copy(data, p.unread.Next(len(data))), nil }
func (*port) Close() error                     { return nil }

func TestTheBytesOnTheWire(t *testing.T) {
	p := &port{answer: report(0)}
	link := NewLink(p)
	if err := link.Set(0, false); !errors.Is(err, ErrSilent) {
		t.Errorf("before any report: %v", err)
	}
	p.sent.Reset()
	if v, err := link.Read(); err != nil || v != (Values{Current: -12.5, ERPM: 4000}) {
		t.Errorf("%+v, %v", v, err)
	}
	if err := errors.Join(link.Set(1, true), link.Set(-1, false), link.Set(-1, true)); err != nil {
		t.Error(err)
	}
	// The checksums are from Python's binascii.crc_hqx.
	if got, want := hex.EncodeToString(p.sent.Bytes()), "020104408403"+"020506000003e8e4f003"+"020507000003e84ea103"+"02050a000003e86fdb03"; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}

	p.answer = report(5)
	if _, err := link.Read(); err != nil || !strings.Contains(link.Set(1, false).Error(), "fault 5") {
		t.Errorf("%v, and %v", err, link.Err())
	}
}

func TestAReportIsFoundAmongNoiseHoweverItIsSplit(t *testing.T) {
	noise := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{startByte, endByte, 255})), 0, 300)
	rapid.Check(t, func(t *rapid.T) {
		var d decoder
		found := 0
		for part := range slices.Chunk(append(noise.Draw(t, "noise"), report(7)...), rapid.IntRange(1, 100).Draw(t, "chunk")) {
			if v, ok := d.decode(part); ok && v.Fault == 7 {
				found++
			}
		}
		if _, again := d.decode(nil); found != 1 || again {
			t.Fatalf("found %d times", found)
		}
	})
}

func TestADamagedReportIsNoReport(t *testing.T) {
	for bit := range 8 * len(report(0)) {
		damaged := report(0)
		damaged[bit/8] ^= 1 << (bit % 8)
		if v, ok := new(decoder).decode(damaged); ok {
			t.Errorf("bit %d: %+v", bit, v)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(report(0), 3)
	f.Add([]byte{startByte, 0, 0, 0, endByte, startByte, 255}, 1)
	f.Fuzz(func(t *testing.T, data []byte, chunk int) {
		var d decoder
		for part := range slices.Chunk(data, 1+chunk&0xFF) {
			if d.decode(part); len(d.held) >= 255+framing {
				t.Fatalf("%d bytes are held", len(d.held))
			}
		}
		if v, ok := d.decode(slices.Concat(report(1), report(9))); !ok || v.Fault != 9 {
			t.Fatalf("afterwards: %+v, %t", v, ok)
		}
	})
}
