package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// imports returns what each of our packages imports, outside its tests.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "roadforce/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		packages[strings.TrimPrefix(fields[0], "roadforce/")] = fields[1:]
	}
	return packages
}

func folder(path string) string { return strings.Split(path, "/")[0] }

func TestImportRules(t *testing.T) {
	mayImport := map[string][]string{
		"mechanisms": {"mechanisms"},
		"sensors":    {"sensors"},
		"actuators":  {"actuators"},
		"config":     {"mechanisms", "sensors", "actuators"},
		"daemon":     {"mechanisms", "sensors", "actuators", "config", "daemon"},
		"rig":        {"mechanisms", "sensors", "actuators", "config", "daemon", "rig"},
		"cmd":        {"mechanisms", "sensors", "actuators", "config", "daemon", "rig"},
	}
	confined := map[string][]string{
		"go.etcd.io/bbolt":        {"daemon/store"},
		"github.com/eclipse/paho": {"daemon/fleet", "rig/broker/brokertest"},
		"github.com/nats-io":      {"rig/broker"},
		"gonum.org/v1/plot":       {"rig/figure"},
		"periph.io/x/host":        {"daemon/board"},
		"go.bug.st/serial":        {"daemon/board"},
		"github.com/warthog618":   {"daemon/board"},
		"github.com/spf13":        {"cmd/roadforce"},
	}
	// The mathematics has no clock, socket, file, log line, lock or chance.
	pure := regexp.MustCompile(`^(mechanisms/|daemon/control$)`)
	impure := []string{"time", "os", "io", "net", "log", "sync", "context", "syscall", "runtime"}

	for name, paths := range imports(t) {
		allowed, known := mayImport[folder(name)]
		if !known {
			t.Errorf("%s has no place in the architecture", name)
		}
		for _, path := range paths {
			ours, isOurs := strings.CutPrefix(path, "roadforce/")
			forbidden := isOurs && !slices.Contains(allowed, folder(ours))
			for library, users := range confined {
				forbidden = forbidden || (strings.HasPrefix(path, library) && !slices.Contains(users, name))
			}
			if pure.MatchString(name) {
				forbidden = forbidden || slices.Contains(impure, folder(path)) || strings.Contains(path, "/rand") || (isOurs && ours != "sensors" && !pure.MatchString(ours))
			}
			if forbidden {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}
