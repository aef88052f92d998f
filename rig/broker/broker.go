// Package broker runs an MQTT broker inside the process, so that the demo and the
// tests need nothing installed. It is a NATS server that listens on loopback only.
package broker

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const host = "127.0.0.1"

// Broker is a running broker.
type Broker struct {
	server *server.Server
	port   int
}

// Start returns once the broker accepts connections on port, or on any free port if
// that is 0. Retained messages are kept in dir and outlive the broker.
func Start(dir string, port int) (*Broker, error) {
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options := &server.Options{
		ServerName: "roadforce",
		DontListen: true, // on the NATS port; MQTT has its own
		NoSigs:     true,
		JetStream:  true, // holds MQTT's sessions and retained messages
		StoreDir:   dir,
		MQTT:       server.MQTTOpts{Host: host, Port: port},
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start broker: %w", err)
	}
	fatal := make(fatalLog, 1)
	s.SetLogger(fatal, false, false)
	s.Start()

	select {
	case err = <-fatal:
	default:
		if !s.ReadyForConnections(5 * time.Second) {
			err = errors.New("not ready in time")
		}
	}
	// The server has written the port that it chose into its options.
	b := &Broker{server: s, port: options.MQTT.Port}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("start broker: %w", err)
	}
	return b, nil
}

// Port is the port that the broker listens on.
func (b *Broker) Port() int { return b.port }

// URL is the address for clients, such as tcp://127.0.0.1:1883.
func (b *Broker) URL() string { return "tcp://" + net.JoinHostPort(host, strconv.Itoa(b.port)) }

// Close drops every client and returns once the port and the folder are free.
func (b *Broker) Close() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// fatalLog keeps the server's first fatal message and discards the rest of its log,
// which is the only place where it says why it could not start.
type fatalLog chan error

func (l fatalLog) Fatalf(format string, args ...any) {
	select {
	case l <- fmt.Errorf(format, args...):
	default:
	}
}

func (fatalLog) Errorf(string, ...any)  {}
func (fatalLog) Warnf(string, ...any)   {}
func (fatalLog) Noticef(string, ...any) {}
func (fatalLog) Debugf(string, ...any)  {}
func (fatalLog) Tracef(string, ...any)  {}
