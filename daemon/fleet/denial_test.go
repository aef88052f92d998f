package fleet

import (
	"net"
	"strings"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// strictBroker serves one client, with access rules that deny every topic or filter that
// holds some text.
func strictBroker(t *testing.T, denied string) (url string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		kept := map[string]*packets.PublishPacket{}
		for {
			request, err := packets.ReadPacket(conn)
			if _, leaving := request.(*packets.DisconnectPacket); leaving || err != nil {
				return
			}
			if reply := strictReply(request, denied); reply != nil {
				_ = reply.Write(conn)
			}
			switch p := request.(type) {
			case *packets.PublishPacket:
				if p.Retain {
					echo := *p
					p.Qos, echo.Qos, echo.Retain, kept[p.TopicName] = 0, 0, false, p
					if !strings.Contains(p.TopicName, denied) {
						_ = echo.Write(conn)
					}
				}
			case *packets.SubscribePacket:
				if m := kept[p.Topics[0]]; m != nil && !strings.Contains(m.TopicName, denied) {
					_ = m.Write(conn)
				}
			}
		}
	}()
	return "tcp://" + listener.Addr().String()
}

func strictReply(request packets.ControlPacket, denied string) packets.ControlPacket {
	switch p := request.(type) {
	case *packets.ConnectPacket:
		return packets.NewControlPacket(packets.Connack)
	case *packets.UnsubscribePacket:
		return &packets.UnsubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Unsuback}, MessageID: p.MessageID}
	case *packets.SubscribePacket:
		codes := make([]byte, len(p.Topics))
		for i, filter := range p.Topics {
			if strings.Contains(filter, denied) {
				codes[i] = 0x80
			}
		}
		return &packets.SubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Suback}, MessageID: p.MessageID, ReturnCodes: codes}
	case *packets.PublishPacket:
		if p.Qos == 1 {
			return &packets.PubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Puback}, MessageID: p.MessageID}
		}
		if !strings.Contains(p.TopicName, denied) {
			return p
		}
	}
	return nil
}

func TestDenialsAreFaults(t *testing.T) {
	t.Parallel()
	for _, denied := range []string{route(2)[1].String(), "vehicle/cart/sync"} {
		t.Run(denied, func(t *testing.T) {
			t.Parallel()
			cart := newMember(t, strictBroker(t, denied), "cart")
			cart.Want(route(2))
			cart.run().until(failing)
			if s := cart.Status(); !s.Connected() || s.Synced || !strings.Contains(s.Err.Error(), denied) {
				t.Errorf("the status is %+v", s)
			}
			cart.drive(home, 0)
			if cart.stop(); cart.unsent() != 0 {
				t.Error("it no longer shares")
			}
		})
	}
}

func TestRefusalEndsWithTheWant(t *testing.T) {
	t.Parallel()
	cart := newMember(t, strictBroker(t, home.String()), "cart")
	cart.Want(route(2))
	cart.run().until(failing)
	cart.Want(route(2)[1:])
	cart.until(func(s Status) bool { return s.Synced && s.Err == nil })
}
