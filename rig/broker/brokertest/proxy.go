package brokertest

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// Proxy stands between clients and a Server, as a network that can fail.
type Proxy struct {
	listener net.Listener
	frozen   atomic.Bool
	meddler  atomic.Pointer[Meddler]

	mu    sync.Mutex
	conns []net.Conn
}

// Proxy returns a proxy that forwards to the broker.
func (s *Server) Proxy() *Proxy {
	s.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(err)
	}
	p := &Proxy{listener: listener}
	ctx, broker := s.t.Context(), s.address()
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		defer p.Cut()
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.join(client, broker)
		}
	}()
	return p
}

// URL is the address for clients.
func (p *Proxy) URL() string { return "tcp://" + p.listener.Addr().String() }

// Freeze stops all reading and forwarding, until Cut. Connections stay open and new
// ones are accepted, as they are by a broker that hangs.
func (p *Proxy) Freeze() { p.frozen.Store(true) }

// Cut closes every connection without a word to either side. Later ones are forwarded.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
	p.frozen.Store(false)
}

func (p *Proxy) join(client net.Conn, address string) {
	broker, err := net.Dial("tcp", address)
	if err != nil {
		client.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, client, broker)
	go p.forward(client, broker, false)
	go p.forward(broker, client, true)
}

// Fate is what becomes of a message.
type Fate int

// The fates. A lost message is still acknowledged, as by a broker that drops it, and a late one follows the next packet.
const (
	Delivered Fate = iota
	Lost
	Doubled
	Late
	Unkept // it loses its retain flag
)

// Meddler decides the fate of each message, on its way up to the broker or down. It must be safe for concurrent use.
type Meddler func(m Message, up bool) Fate

// Meddle sets the meddler, or with nil removes it.
func (p *Proxy) Meddle(m Meddler) { p.meddler.Store(&m) }

// Mend ends all meddling, and cuts the connections only if they are frozen.
func (p *Proxy) Mend() {
	if p.Meddle(nil); p.frozen.Load() {
		p.Cut()
	}
}

func (p *Proxy) forward(to, from net.Conn, up bool) {
	var late []byte
	for in := bufio.NewReader(from); ; {
		var raw bytes.Buffer
		packet, err := packets.ReadPacket(io.TeeReader(in, &raw))
		if p.frozen.Load() {
			return
		}
		out := append(raw.Bytes(), late...)
		late = nil
		if m, ok := packet.(*packets.PublishPacket); ok && err == nil {
			fate := Delivered
			if meddler := p.meddler.Load(); meddler != nil && *meddler != nil {
				fate = (*meddler)(Message{m.TopicName, m.Payload, m.Retain}, up)
			}
			switch fate {
			case Delivered:
			case Unkept:
				out[0] &^= 1
			case Doubled:
				out = append(out, raw.Bytes()...)
			case Lost, Late:
				if out = out[raw.Len():]; fate == Late {
					late = raw.Bytes()
				}
				if m.Qos > 0 && up {
					err = (&packets.PubackPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Puback}, MessageID: m.MessageID}).Write(from)
				}
			}
		}
		if err == nil {
			_, err = to.Write(out)
		}
		if err != nil {
			to.Close()
			return
		}
	}
}
