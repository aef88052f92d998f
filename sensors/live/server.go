package live

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"roadforce/sensors"
)

// Limits of the socket. A client that passes one is told so, and cut off.
const (
	MaxClients = 8
	MaxLine    = 4 << 10 // bytes
	MaxRate    = 2000    // lines a second, from each client
)

// Server listens for clients. Nothing that they do makes it wait, and it never makes them wait.
type Server struct {
	options  Options
	listener net.Listener
	ctx      context.Context
	stop     func()
	news     chan struct{}

	mu      sync.Mutex
	inputs  Inputs
	trouble error // since the last Read
}

// Listen creates a socket that only our user and group may use.
func Listen(path string, o Options) (*Server, error) {
	if err := clearStale(path); err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o660); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := &Server{options: o, listener: listener, news: make(chan struct{}, 1)}
	s.ctx, s.stop = context.WithCancel(context.Background())
	go s.accept()
	return s, nil
}

// clearStale removes a socket that a killed process left behind, and nothing else.
func clearStale(path string) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil //nolint:nilerr // listening gives the better error
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		return errors.Join(fmt.Errorf("another process listens on %s", path), conn.Close())
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	}
	return err
}

func (s *Server) accept() {
	defer s.stop()
	seats := make(chan struct{}, MaxClients)
	for {
		conn, err := s.listener.Accept()
		if err != nil {
			return
		}
		c := &client{Conn: conn, server: s}
		select {
		case seats <- struct{}{}:
			go func() { c.serve(); <-seats }()
		default:
			c.report(fmt.Errorf("there are %d clients already", MaxClients))
			conn.Close()
		}
	}
}

// Read waits for a line from any client, or for a moment without one.
func (s *Server) Read() (Inputs, error) {
	select {
	case <-s.news:
	case <-time.After(sensors.Duration(Life / 4)):
	case <-s.ctx.Done():
		return Inputs{}, net.ErrClosed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.trouble; err != nil {
		s.trouble = nil
		s.notify() // good lines may have come too
		return Inputs{}, sensors.Trouble{Cause: err.Error(), Remedy: "Put the client right. It was sent this error."}
	}
	return s.inputs, nil
}

func (s *Server) notify() {
	select {
	case s.news <- struct{}{}:
	default:
	}
}

// Close removes the socket and cuts every client off.
func (s *Server) Close() error {
	s.stop()
	return s.listener.Close()
}

type client struct {
	net.Conn
	server *Server
	deaf   bool // it does not read its errors
}

func (c *client) serve() {
	defer c.Close()
	defer context.AfterFunc(c.server.ctx, func() { c.Close() })()
	lines := bufio.NewScanner(c)
	lines.Buffer(nil, MaxLine)
	for second, count := 0.0, 0; lines.Scan(); {
		now := sensors.Now()
		if count++; now-second > 1 {
			second, count = now, 1
		}
		if count > MaxRate {
			c.report(fmt.Errorf("more than %d lines a second", MaxRate))
			return
		}
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			c.server.mu.Lock()
			err := c.server.inputs.take(line, now, &c.server.options)
			c.server.mu.Unlock()
			c.report(err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		c.report(fmt.Errorf("a line is longer than %d bytes", MaxLine))
	}
}

// report wakes the reader, and tells both it and the client of an error, if there is one.
func (c *client) report(err error) {
	defer c.server.notify()
	if err == nil {
		return
	}
	c.server.mu.Lock()
	c.server.trouble = err
	c.server.mu.Unlock()
	if !c.deaf {
		c.deaf = c.SetWriteDeadline(time.Now().Add(20*time.Millisecond)) != nil || json.NewEncoder(c).Encode(map[string]string{"error": err.Error()}) != nil
	}
}
