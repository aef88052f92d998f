// Package brokertest gives a test a real MQTT broker on loopback, a client that watches
// it, and a proxy that can freeze it. All of them end with the test.
//
// The broker is the embedded one, unless the environment has
// ROADFORCE_TEST_BROKER=mosquitto.
package brokertest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/rig/broker"
)

const kindVariable = "ROADFORCE_TEST_BROKER"

// Server is a broker that a test can stop and restart. Its methods fail the test on
// error, so they belong on the test's goroutine.
type Server struct {
	t    testing.TB
	dir  string
	port int
	// login is that of watchers and of Publish.
	login [2]string
	stop  func() // nil while stopped
}

// Start returns a broker that accepts connections.
func Start(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{t: tb, dir: tb.TempDir()}
	tb.Cleanup(s.Stop)
	s.Restart()
	return s
}

// URL is the broker's address. It stays the same across restarts.
func (s *Server) URL() string { return "tcp://" + s.address() }

func (s *Server) address() string { return fmt.Sprintf("127.0.0.1:%d", s.port) }

// Stop drops every client and closes the port. It does nothing if the broker is stopped.
func (s *Server) Stop() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// Restart stops the broker if it runs, and starts it on the same port with no retained messages.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	dir, err := os.MkdirTemp(s.dir, "")
	if err != nil {
		s.t.Fatal(err)
	}
	switch kind := os.Getenv(kindVariable); kind {
	case "", "embedded":
		err = s.startEmbedded(dir)
	case "mosquitto":
		err = s.startMosquitto(dir, "allow_anonymous true\n")
	default:
		err = fmt.Errorf("ROADFORCE_TEST_BROKER is %q, not embedded or mosquitto", kind)
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) startEmbedded(dir string) error {
	b, err := broker.Start(dir, s.port)
	if err != nil {
		return err
	}
	s.port, s.stop = b.Port(), b.Close
	return nil
}

func (s *Server) startMosquitto(dir, access string) error {
	if s.port == 0 {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		s.port = free.Addr().(*net.TCPAddr).Port
		free.Close()
	}
	config := filepath.Join(dir, "mosquitto.conf")
	settings := fmt.Appendf(nil, "listener %d 127.0.0.1\n%s", s.port, access)
	if err := os.WriteFile(config, settings, 0o644); err != nil {
		return err
	}
	program, err := exec.LookPath("mosquitto")
	if err != nil {
		program = "/usr/sbin/mosquitto" // where Debian puts it, off an ordinary user's PATH
	}
	cmd := exec.Command(program, "-c", config)
	log, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}

	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), " running") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return nil
		}
		said = append(said, lines.Text())
	}
	return fmt.Errorf("mosquitto did not start:\n%s", strings.Join(said, "\n"))
}
