package brokertest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"roadforce/rig/broker"
)

// Password is that of the user cart on a guarded broker.
const Password = "open sesame"

// StartGuarded runs Mosquitto with TLS, for clients that have both a certificate and a password, and
// returns its address. It leaves ca.pem, client.pem, client.key and password in a folder. It skips
// the test if Mosquitto is not installed.
func StartGuarded(tb testing.TB, dir string) string {
	tb.Helper()
	users := filepath.Join(dir, "users")
	if err := exec.Command("mosquitto_passwd", "-c", "-b", users, "cart", Password).Run(); errors.Is(err, exec.ErrNotFound) {
		tb.Skip("this needs Mosquitto")
	} else if err != nil {
		tb.Fatal(err)
	}
	s := &Server{t: tb, dir: dir}
	tb.Cleanup(s.Stop)
	settings := fmt.Sprintf("user root\ncafile %[1]s/ca.pem\ncertfile %[1]s/server.pem\nkeyfile %[1]s/server.key\nrequire_certificate true\npassword_file %s\n", dir, users)
	err := errors.Join(Issue(dir), os.WriteFile(filepath.Join(dir, "password"), []byte(Password+"\r\n"), 0o600))
	if err = errors.Join(err, s.startMosquitto(dir, settings)); err != nil {
		tb.Fatal(err)
	}
	return "tls://" + s.address()
}

// StartRuled runs a broker with the access rules that roadforce ships, for the fleet campus. Its users are some
// vehicles and operator, all with Password. Watchers and Publish act as the operator.
func StartRuled(tb testing.TB, vehicles ...string) *Server {
	tb.Helper()
	s := &Server{t: tb, dir: tb.TempDir(), login: [2]string{"operator", Password}}
	tb.Cleanup(s.Stop)
	users := []broker.User{{Role: broker.Operator, Name: "operator", Password: Password}}
	for _, id := range vehicles {
		users = append(users, broker.User{Role: broker.Vehicle, Name: id, Password: Password})
	}
	if err := s.startRuled(users); err != nil {
		tb.Fatal(err)
	}
	return s
}

func (s *Server) startRuled(users []broker.User) error {
	if os.Getenv(kindVariable) != "mosquitto" {
		b, err := broker.Options{Dir: s.dir, Listen: netip.MustParseAddrPort("127.0.0.1:0"), Users: users}.Start()
		if err == nil {
			s.port, s.stop = b.Port(), b.Close
		}
		return err
	}
	passwords := filepath.Join(s.dir, "users")
	err := os.WriteFile(passwords, nil, 0o600)
	for _, u := range users {
		err = errors.Join(err, exec.Command("mosquitto_passwd", "-b", passwords, u.Name, u.Password).Run())
	}
	_, source, _, _ := runtime.Caller(0)
	rules := filepath.Join(filepath.Dir(source), "../../../config/examples/mosquitto.acl")
	return errors.Join(err, s.startMosquitto(s.dir, fmt.Sprintf("user root\npassword_file %s\nacl_file %s\n", passwords, rules)))
}

// As returns the broker as another user has it, for Publish and Overhear.
func (s *Server) As(user string) *Server {
	return &Server{t: s.t, port: s.port, login: [2]string{user, Password}}
}

// Try publishes a retained message, and does not mind if the broker hangs up over it.
func (s *Server) Try(topic, payload string) {
	s.t.Helper()
	client := s.connect(nil)
	defer client.Disconnect(0)
	client.Publish(topic, 1, true, payload).WaitTimeout(100 * time.Millisecond)
}

// Overhear tells whether a subscription brings anything within a moment.
func (s *Server) Overhear(filter string) bool {
	s.t.Helper()
	var heard atomic.Bool
	client := s.connect(func(mqtt.Client, mqtt.Message) { heard.Store(true) })
	defer client.Disconnect(0)
	client.Subscribe(filter, 0, nil).WaitTimeout(time.Second)
	time.Sleep(100 * time.Millisecond)
	return heard.Load()
}

// Issue makes an authority, and has it sign for the server and a client.
func Issue(dir string) (err error) {
	var authority *x509.Certificate
	var signer ed25519.PrivateKey
	for _, name := range []string{"ca", "server", "client"} {
		public, private, _ := ed25519.GenerateKey(nil) // it fails only with a reader that does
		c := &x509.Certificate{NotBefore: time.Now().Add(-time.Minute), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: authority == nil, BasicConstraintsValid: true}
		if c.Subject.CommonName = name; authority == nil {
			authority, signer = c, private
		}
		signed, unsigned := x509.CreateCertificate(rand.Reader, c, authority, public, signer)
		key, noKey := x509.MarshalPKCS8PrivateKey(private)
		err = errors.Join(err, unsigned, noKey,
			os.WriteFile(filepath.Join(dir, name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600),
			os.WriteFile(filepath.Join(dir, name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	}
	return err
}
