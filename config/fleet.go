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
	// Brokers are the addresses of one broker or cluster, each of the form tcp://host:port or tls://host:port.
	Brokers  []string
	Username string
	// The files are empty where they are not given. Only Login reads them.
	PasswordFile, CAFile, CertFile, KeyFile string
	// AllowMotion says that commands over MQTT may give a target speed or a go.
	AllowMotion bool
}

var fleetKeys = []string{"name", "broker", "username", "password_file", "ca_file", "cert_file", "key_file", "allow_plaintext", "allow_motion"}

// LoadFleet reads only the [fleet] table of a file, which need have no other.
func LoadFleet(path string) (*Fleet, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	doc, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	s := doc.section("fleet")
	s.need("broker", "for this command")
	return readFleet(s), doc.err
}

func readFleet(s section) *Fleet {
	const mostBrokers = 16
	if !s.present() {
		return nil
	}
	s.need("broker", "to reach the other vehicles; leave out [fleet] to run alone")
	f := &Fleet{
		Name: s.name("name", "default"), Username: s.text("username", ""), AllowMotion: s.flag("allow_motion"),
		PasswordFile: s.path("password_file", ""), CAFile: s.path("ca_file", ""), CertFile: s.path("cert_file", ""), KeyFile: s.path("key_file", ""),
	}
	addresses, listed := s.values["broker"].([]any)
	if !listed {
		addresses = []any{s.text("broker", "")}
	}
	if len(addresses) < 1 || len(addresses) > mostBrokers {
		s.fail("broker", "broker must list 1 to %d addresses", mostBrokers)
	}
	for _, pair := range [][2]string{{"password_file", "username"}, {"cert_file", "key_file"}, {"key_file", "cert_file"}} {
		if s.has(pair[0]) {
			s.need(pair[1], "as well as "+pair[0])
		}
	}
	plain := s.flag("allow_plaintext")
	for _, address := range addresses {
		text, _ := address.(string)
		broker, err := ParseBroker(text, plain)
		if f.Brokers = append(f.Brokers, broker); err != nil {
			s.fail("broker", "%w", err)
		}
		for _, key := range []string{"ca_file", "cert_file"} {
			if s.has(key) && !strings.HasPrefix(broker, "tls:") {
				s.fail(key, `%s needs a broker of the form "tls://host:port"`, key)
			}
		}
	}
	return f
}

// ParseBroker returns an address in the form that Fleet.Brokers has. Unless plain is set, it refuses one that
// is neither encrypted nor on this computer. No error repeats the text, in case there is a secret in it.
func ParseBroker(text string, plain bool) (string, error) {
	// The ports are those registered with IANA.
	schemes := map[string][2]string{"tcp": {"tcp", "1883"}, "mqtt": {"tcp", "1883"}, "tls": {"tls", "8883"}, "ssl": {"tls", "8883"}, "mqtts": {"tls", "8883"}}
	if strings.Contains(text, "@") {
		return "", errors.New("broker must not hold a user name or a password; those are username and password_file")
	}
	u, err := url.Parse(text)
	if err != nil || schemes[u.Scheme][0] == "" || u.Hostname() == "" ||
		!strings.EqualFold(strings.TrimSuffix(text, "/"), u.Scheme+"://"+u.Host) {
		return "", errors.New(`broker must have the form "tcp://host:port" or "tls://host:port"`)
	}
	scheme, port := schemes[u.Scheme][0], cmp.Or(u.Port(), schemes[u.Scheme][1])
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", errors.New("broker's port must be from 1 to 65535")
	}
	if scheme == "tcp" && !plain && !Loopback(u.Hostname()) {
		return "", errors.New(`broker is on another computer, and anyone on the way could read where vehicles drive: use "tls://host:port", ` +
			"or set allow_plaintext = true under [fleet] on a network that you trust")
	}
	return scheme + "://" + net.JoinHostPort(u.Hostname(), port), nil
}

// Loopback tells whether a host can only be this computer.
func Loopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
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

// ReadLines reads a text file that holds secrets, as readSecret does, whatever mark of its encoding it begins with.
func ReadLines(path string) (string, error) {
	text, err := readText(secretPath(path))
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return string(text), nil
}

// readSecret reads a file of a folder named credentials from the copy that systemd has made of that
// folder, if it has, since the service itself may not read the original.
func readSecret(path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	return os.ReadFile(secretPath(path))
}

func secretPath(path string) string {
	if copies := os.Getenv("CREDENTIALS_DIRECTORY"); copies != "" && filepath.Base(filepath.Dir(path)) == "credentials" {
		return filepath.Join(copies, "roadforce_"+filepath.Base(path))
	}
	return path
}
