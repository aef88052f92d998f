package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Fleet says whom the vehicle shares the road with.
type Fleet struct {
	Name string
	// Broker is always of the form tcp://host:port or tls://host:port.
	Broker   string
	Username string
	// The files are empty where they are not given. Only Login reads them.
	PasswordFile, CAFile, CertFile, KeyFile string
}

var fleetKeys = []string{"name", "broker", "username", "password_file", "ca_file", "cert_file", "key_file"}

func readFleet(s section) *Fleet {
	if !s.present() {
		return nil
	}
	s.need("broker", "to reach the other vehicles; leave out [fleet] to run alone")
	f := &Fleet{
		Name: s.name("name", "default"), Username: s.text("username", ""),
		PasswordFile: s.path("password_file", ""), CAFile: s.path("ca_file", ""), CertFile: s.path("cert_file", ""), KeyFile: s.path("key_file", ""),
	}
	var encrypted, loopback bool
	f.Broker, encrypted, loopback = readBroker(s)
	for _, pair := range [][2]string{{"password_file", "username"}, {"cert_file", "key_file"}, {"key_file", "cert_file"}} {
		if s.has(pair[0]) {
			s.need(pair[1], "as well as "+pair[0])
		}
	}
	for _, key := range []string{"ca_file", "cert_file", "password_file"} {
		if s.has(key) && !encrypted && (key != "password_file" || !loopback) {
			s.fail(key, `%s needs a broker of the form "tls://host:port"`, key)
		}
	}
	return f
}

// readBroker never repeats the URL in an error, in case there is a secret in it.
func readBroker(s section) (broker string, encrypted, loopback bool) {
	// The ports are those registered with IANA.
	schemes := map[string][2]string{"tcp": {"tcp", "1883"}, "mqtt": {"tcp", "1883"}, "tls": {"tls", "8883"}, "ssl": {"tls", "8883"}, "mqtts": {"tls", "8883"}}
	text := s.text("broker", "")
	if strings.Contains(text, "@") {
		s.fail("broker", "broker must not hold a user name or a password; those are username and password_file")
		return "", false, false
	}
	u, err := url.Parse(text)
	if err != nil || schemes[u.Scheme][0] == "" || u.Hostname() == "" ||
		!strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		s.fail("broker", `broker must have the form "tcp://host:port" or "tls://host:port"`)
		return "", false, false
	}
	scheme, port := schemes[u.Scheme][0], cmp.Or(u.Port(), schemes[u.Scheme][1])
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		s.fail("broker", "broker's port must be from 1 to 65535")
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return scheme + "://" + net.JoinHostPort(u.Hostname(), port), scheme == "tls", address.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

// Login reads the password, and what TLS needs. No error holds anything of a file's content.
func (f *Fleet) Login() (password string, secure *tls.Config, err error) {
	secret, noPassword := readSecret(f.PasswordFile)
	authority, noAuthority := readSecret(f.CAFile)
	certificate, noCertificate := readSecret(f.CertFile)
	key, noKey := readSecret(f.KeyFile)
	if err := errors.Join(noPassword, noAuthority, noCertificate, noKey); err != nil {
		return "", nil, err
	}
	secure = &tls.Config{MinVersion: tls.VersionTLS12}
	if f.CAFile != "" {
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(authority) {
			return "", nil, fmt.Errorf("%s holds no certificate in PEM", f.CAFile)
		}
	}
	if f.CertFile != "" {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return "", nil, fmt.Errorf("%s and %s: %w", f.CertFile, f.KeyFile, err)
		}
		secure.Certificates = []tls.Certificate{pair}
	}
	return strings.TrimRight(string(secret), "\r\n"), secure, nil
}

// readSecret reads a file of a folder named credentials from the copy that systemd has made of that
// folder, if it has, since the service itself may not read the original.
func readSecret(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	if copies := os.Getenv("CREDENTIALS_DIRECTORY"); copies != "" && filepath.Base(filepath.Dir(path)) == "credentials" {
		path = filepath.Join(copies, "roadforce_"+filepath.Base(path))
	}
	return os.ReadFile(path)
}
