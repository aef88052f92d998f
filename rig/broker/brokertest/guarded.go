package brokertest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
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
	err := errors.Join(issue(dir), os.WriteFile(filepath.Join(dir, "password"), []byte(Password+"\r\n"), 0o600))
	if err = errors.Join(err, s.startMosquitto(dir, settings)); err != nil {
		tb.Fatal(err)
	}
	return "tls://" + s.address()
}

// issue makes an authority, and has it sign for the server and a client.
func issue(dir string) (err error) {
	var authority *x509.Certificate
	var signer ed25519.PrivateKey
	for _, name := range []string{"ca", "server", "client"} {
		public, private, _ := ed25519.GenerateKey(nil) // it fails only with a reader that does
		c := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: authority == nil, BasicConstraintsValid: true}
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
