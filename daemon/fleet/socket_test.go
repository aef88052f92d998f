package fleet

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"pgregory.net/rapid"

	"roadforce/mechanisms/road"
)

// paho reads every packet of a clipped stream. A payload is whole, or visibly too large.
func TestClipperKeepsTheStreamInStep(t *testing.T) {
	sizes := rapid.OneOf(rapid.IntRange(0, 200), rapid.IntRange(road.MaxBytes-2, road.MaxBytes+2), rapid.IntRange(maxPacket-9, 2*maxPacket))
	rapid.Check(t, func(t *rapid.T) {
		var stream bytes.Buffer
		var sent []*packets.PublishPacket
		for i, size := range rapid.SliceOfN(sizes, 1, 5).Draw(t, "sizes") {
			p := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
			p.TopicName = strings.Repeat("t", rapid.SampledFrom([]int{1, 60, math.MaxUint16}).Draw(t, "topic"))
			p.Qos, p.MessageID, p.Payload = rapid.ByteMax(1).Draw(t, "qos"), 1, bytes.Repeat([]byte{byte(i)}, size)
			if err := p.Write(&stream); err != nil {
				t.Fatal(err)
			}
			sent = append(sent, p)
		}
		clipped := &clipper{in: bufio.NewReader(iotest.HalfReader(&stream))}
		for _, want := range sent {
			packet, err := packets.ReadPacketWithLimit(clipped, maxPacket)
			if err != nil {
				t.Fatal(err)
			}
			got := packet.(*packets.PublishPacket)
			if got.TopicName != want.TopicName || !bytes.HasPrefix(want.Payload, got.Payload) ||
				len(got.Payload) < min(len(want.Payload), road.MaxBytes+1) {
				t.Fatalf("%d bytes came of %d", len(got.Payload), len(want.Payload))
			}
		}
		if _, err := packets.ReadPacket(clipped); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end got %v", err)
		}
	})
}
