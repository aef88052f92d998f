package brokertest

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
)

// Proxy stands between clients and a Server, as a network that can fail.
type Proxy struct {
	listener net.Listener
	frozen   atomic.Bool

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
	go p.forward(client, broker)
	go p.forward(broker, client)
}

func (p *Proxy) forward(to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if p.frozen.Load() {
			return
		}
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			to.Close()
			return
		}
	}
}
