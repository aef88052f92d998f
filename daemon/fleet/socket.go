package fleet

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"time"

	"roadforce/mechanisms/road"
)

// maxPacket is the most that is read of a packet. Even after the longest topic and a
// packet id it leaves more than road.MaxBytes, so a clipped payload is always refused.
const maxPacket = 2 + math.MaxUint16 + 2 + road.MaxBytes + 1

// dial opens the connection that paho speaks over. It closes when ctx ends.
func dial(ctx context.Context, broker *url.URL, secure *tls.Config) (net.Conn, error) {
	if broker.Scheme != "tcp" && (broker.Scheme != "tls" || secure == nil) {
		return nil, fmt.Errorf("scheme %q is not tcp or tls", broker.Scheme)
	}
	dialer := net.Dialer{Timeout: connectTimeout}
	tcp, err := dialer.DialContext(ctx, "tcp", broker.Host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { tcp.Close() })
	conn := acknowledgePromptly(tcp.(*net.TCPConn))
	if broker.Scheme == "tls" {
		secure.ServerName = broker.Hostname()
		if time.Now().Before(surelyPast) {
			verifyWithoutDate(secure)
		}
		encrypted := tls.Client(conn, secure)
		handshake, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		if err := encrypted.HandshakeContext(handshake); err != nil {
			return nil, err
		}
		conn = encrypted
	}
	return &socket{Conn: conn, packets: clipper{in: bufio.NewReader(conn)}}, nil
}

// surelyPast is a date before this code was written. A clock that reads less has never been set.
var surelyPast = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// verifyWithoutDate checks the broker's name and its chain as of the day when its certificate was issued,
// or else a board with no clock could never join.
func verifyWithoutDate(secure *tls.Config) {
	secure.InsecureSkipVerify = true // of the usual check, which this replaces
	secure.VerifyConnection = func(state tls.ConnectionState) error {
		leaf := state.PeerCertificates[0]
		options := x509.VerifyOptions{DNSName: secure.ServerName, Roots: secure.RootCAs, Intermediates: x509.NewCertPool(), CurrentTime: surelyPast}
		if leaf.NotBefore.After(surelyPast) {
			options.CurrentTime = leaf.NotBefore
		}
		for _, c := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(c)
		}
		_, err := leaf.Verify(options)
		return err
	}
}

// socket bounds the size of what is read, and the time of every write: paho's own
// timeout covers only the writing of messages.
type socket struct {
	net.Conn
	packets clipper
}

func (s *socket) Read(p []byte) (int, error) { return s.packets.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	if err := s.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return s.Conn.Write(p)
}

// clipper reads a stream of MQTT packets and cuts each to maxPacket, skipping the rest.
//
// paho answers a packet over its limit by disconnecting. If that is a retained message it
// comes again on every connection, and the vehicle never gets anything else. The only
// limit that would avoid this is the protocol's, of 256 MiB.
type clipper struct {
	in     *bufio.Reader
	header bytes.Buffer // of the present packet, with its new length
	pass   int          // bytes of its body still to pass on
	skip   int          // and to skip after those
}

func (c *clipper) Read(p []byte) (int, error) {
	if c.header.Len() == 0 && c.pass == 0 {
		if err := c.nextPacket(); err != nil {
			return 0, err
		}
	}
	if c.header.Len() > 0 {
		return c.header.Read(p)
	}
	n, err := c.in.Read(p[:min(len(p), c.pass)])
	c.pass -= n
	return n, err
}

// nextPacket reads a fixed header: a type, and a length in the base 128 of binary.Uvarint.
func (c *clipper) nextPacket() error {
	if _, err := c.in.Discard(c.skip); err != nil {
		return err
	}
	kind, err := c.in.ReadByte()
	if err != nil {
		return err
	}
	length, err := binary.ReadUvarint(c.in)
	if err != nil {
		return err
	}
	if length >= 1<<28 {
		return errors.New("a packet is longer than MQTT allows")
	}
	c.pass = min(int(length), maxPacket)
	c.skip = int(length) - c.pass
	c.header.Write(binary.AppendUvarint([]byte{kind}, uint64(c.pass)))
	return nil
}
