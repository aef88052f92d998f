// Package broker runs an MQTT broker inside the process: for the demo, the tests and a small site.
// It is a NATS server, alone or as one node of a cluster.
package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Options describe a broker.
type Options struct {
	// Dir holds the retained messages, which outlive the broker.
	Dir string
	// Listen is where MQTT is served. Its port may be 0, for any.
	Listen netip.AddrPort
	// Users may be empty on loopback, where anyone may then do anything.
	Users []User
	// TLS serves clients and nodes alike. Beyond loopback it is needed, unless AllowPlaintext is set.
	TLS            *tls.Config
	AllowPlaintext bool

	// Cluster is where this node meets the others, and Peers is their host:port. Both are empty for a broker that is alone.
	Cluster netip.AddrPort
	Peers   []string
	// Name must differ from node to node, and never change.
	Name string

	// Log may be nil.
	Log *slog.Logger
}

// Broker is a running broker.
type Broker struct {
	server  *server.Server
	address netip.AddrPort
	scheme  string
	stop    func()
}

// Start runs a broker for anyone on loopback, at a port or, if that is 0, at any that is free.
func Start(dir string, port int) (*Broker, error) {
	return Options{Dir: dir, Listen: netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(port))}.Start()
}

// Start returns once the broker accepts connections. A node serves them once most of its cluster is up.
func (o Options) Start() (*Broker, error) {
	options, err := o.translate()
	if err != nil {
		return nil, err
	}
	self := &server.User{Username: "roadforce:self", Password: rand.Text()}
	if options.Users != nil && o.Cluster.IsValid() {
		options.Users = append(options.Users, self)
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start broker: %w", err)
	}
	log := serverLog{cmp.Or(o.Log, slog.New(slog.DiscardHandler)), make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start()

	select {
	case err = <-log.fatal:
	default:
		if !s.ReadyForConnections(5 * time.Second) {
			err = errors.New("not ready in time")
		}
	}
	// The server has written the port that it chose into its options.
	b := &Broker{server: s, address: netip.AddrPortFrom(o.Listen.Addr(), uint16(options.MQTT.Port)), scheme: "tcp", stop: func() {}}
	if o.TLS != nil {
		b.scheme = "tls"
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("start broker: %w", err)
	}
	if o.Cluster.IsValid() {
		var ctx context.Context
		ctx, b.stop = context.WithCancel(context.Background())
		go b.replicateIndexes(ctx, nats.UserInfo(self.Username, self.Password), log.log)
	}
	return b, nil
}

func (o Options) translate() (*server.Options, error) {
	const handshakeTime = 5 // s; NATS's 2 s is too little for a cellular link
	exposed := func(at netip.AddrPort) bool { return at.IsValid() && !at.Addr().IsLoopback() }
	users, node := accounts(o.Users)
	switch {
	case exposed(o.Listen) && len(users) == 0, len(o.Users) > 0 && len(users) == 0:
		return nil, errors.New("beyond loopback, and with --users, the broker needs a vehicle or an operator in --users")
	case o.Cluster.IsValid() && (exposed(o.Cluster) || len(o.Users) > 0) && node == nil:
		return nil, errors.New("the nodes of this cluster need a login: add a node to --users")
	case (exposed(o.Listen) || exposed(o.Cluster)) && o.TLS == nil && !o.AllowPlaintext:
		return nil, errors.New("beyond loopback, the broker needs --cert and --key; or --allow-plaintext, on a network that you trust")
	case o.Cluster.IsValid() != (len(o.Peers) > 0), o.Cluster.IsValid() && o.Name == "":
		return nil, errors.New("a node needs all of --name, --cluster and --peer")
	}
	options := &server.Options{
		ServerName: cmp.Or(o.Name, "roadforce"),
		DontListen: true, // on the NATS port; MQTT has its own
		NoSigs:     true,
		JetStream:  true, // holds MQTT's sessions and retained messages
		StoreDir:   o.Dir,
		Users:      users,
		MQTT: server.MQTTOpts{
			Host: o.Listen.Addr().String(), Port: cmp.Or(int(o.Listen.Port()), server.RANDOM_PORT),
			TLSConfig: o.TLS, TLSTimeout: handshakeTime, AuthTimeout: handshakeTime,
		},
	}
	if !o.Cluster.IsValid() {
		return options, nil
	}
	// NATS starts no routes without a port for its own protocol. It is on loopback, and no user may use it.
	options.DontListen, options.Host, options.Port = false, "127.0.0.1", server.RANDOM_PORT
	options.Cluster = server.ClusterOpts{Name: "roadforce", Host: o.Cluster.Addr().String(), Port: int(o.Cluster.Port()), TLSConfig: o.TLS, TLSTimeout: handshakeTime}
	// Left to itself, NATS keeps only as many copies as it finds addresses when the first client comes.
	options.MQTT.StreamReplicas = min(3, 1+len(o.Peers))
	for _, peer := range o.Peers {
		_, port, err := net.SplitHostPort(peer)
		if n, _ := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
			return nil, fmt.Errorf("--peer %.80q is not host:port", peer)
		}
		route := &url.URL{Scheme: "nats-route", Host: peer}
		if options.Routes = append(options.Routes, route); node != nil {
			route.User, options.Cluster.Username, options.Cluster.Password = url.UserPassword(node.Name, node.Password), node.Name, node.Password
		}
	}
	return options, nil
}

// Port is the port that the broker listens on.
func (b *Broker) Port() int { return int(b.address.Port()) }

// URL is the address for clients, such as tcp://127.0.0.1:1883.
func (b *Broker) URL() string { return b.scheme + "://" + b.address.String() }

// Wait returns when ctx ends, or with an error if the broker has stopped by itself.
func (b *Broker) Wait(ctx context.Context) error {
	defer context.AfterFunc(ctx, b.Close)()
	if b.server.WaitForShutdown(); ctx.Err() == nil {
		return errors.New("the broker has stopped")
	}
	return nil
}

// Close drops every client and returns once the port and the folder are free.
func (b *Broker) Close() {
	b.stop()
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// serverLog passes on the server's complaints. It keeps the first fatal one, which is the
// only place where the server says why it could not start.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

func (l serverLog) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }
func (l serverLog) Warnf(format string, args ...any)  { l.log.Warn(fmt.Sprintf(format, args...)) }
func (serverLog) Noticef(string, ...any)              {}
func (serverLog) Debugf(string, ...any)               {}
func (serverLog) Tracef(string, ...any)               {}
