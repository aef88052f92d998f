package daemon_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadforce/config"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

func TestLoggingInOverTLS(t *testing.T) {
	keys := folder(t)
	broker := brokertest.StartGuarded(t, keys)
	for want, table := range map[string]string{
		"":                      "ca_file = 'K/ca.pem'\ncert_file = 'K/client.pem'\nkey_file = 'K/client.key'\nusername = 'cart'\npassword_file = 'K/password'",
		"not Authorized":        "ca_file = 'K/ca.pem'\ncert_file = 'K/client.pem'\nkey_file = 'K/client.key'\nusername = 'cart'\npassword_file = 'K/ca.pem'",
		"unknown authority":     "cert_file = 'K/client.pem'\nkey_file = 'K/client.key'\nusername = 'cart'\npassword_file = 'K/password'",
		"holds no certificate":  "ca_file = 'K/password'",
		"missing: no such file": "username = 'cart'\npassword_file = 'K/missing'",
		"connect:":              "ca_file = 'K/ca.pem'\nusername = 'cart'\npassword_file = 'K/password'",
	} {
		dir := folder(t)
		cfg := load(t, dir, sim.Campus(campus, 50, 1).Setup(sim.Exact(sim.Cart()), "observe"))
		cfg, err := config.Parse(cfg.Path, fmt.Appendf(cfg.Text, "[fleet]\nbroker = '%s'\n%s", broker, strings.ReplaceAll(table, "K/", keys+"/")))
		if err != nil {
			t.Fatal(err)
		}
		v := startWith(t, dir, cfg)
		var log []byte
		for began := time.Now(); !strings.Contains(string(log), "broker"); time.Sleep(10 * time.Millisecond) {
			if log, _ = os.ReadFile(filepath.Join(dir, logFile)); time.Since(began) > 20*time.Second {
				t.Fatalf("%s: nothing happened", table)
			}
		}
		if connected := strings.Contains(string(log), "connected to the broker"); connected != (want == "") || strings.Contains(string(log), brokertest.Password) ||
			!strings.Contains(string(log), want) {
			t.Errorf("want %q in\n%s", want, log)
		}
		v.stop()
	}
}
