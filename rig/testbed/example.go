package testbed

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"roadforce/config"
	"roadforce/rig/sim"
)

// Example loads one of the example configs, as a user would after some edits. Those are pairs of
// a regular expression, which must match, and its replacement. The route becomes the scene's, ports
// and sockets move to a folder of the test's, and the vehicle leaves the example's fleet and site.
func Example(tb testing.TB, name string, scene *sim.Scene, edits ...string) *config.Config {
	tb.Helper()
	_, source, _, _ := runtime.Caller(0)
	examples := filepath.Join(filepath.Dir(source), "../../config/examples")
	original, err := os.ReadFile(filepath.Join(examples, name+".toml"))
	if err != nil {
		tb.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "rf") //nolint:usetesting // TempDir's name is too long for a socket
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { os.RemoveAll(dir) })

	text := regexp.MustCompile(Table("(fleet|site)")).ReplaceAllString(string(original), "")
	text = strings.NewReplacer(`"/dev/`, `"`, `"/run/roadforce/`, `"`, "cart-route.csv", sim.RouteFile, "rc-car-route.csv", filepath.Join(examples, "rc-car-route.csv")).Replace(text)
	for ; len(edits) > 0; edits = edits[2:] {
		pattern := regexp.MustCompile(edits[0])
		if !pattern.MatchString(text) {
			tb.Fatalf("%s has no %s", name, edits[0])
		}
		text = pattern.ReplaceAllString(text, edits[1])
	}
	for file, text := range map[string]string{sim.ConfigFile: text, sim.RouteFile: sim.RouteCSV(scene.Points, scene.Route.Speed)} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	cfg, err := config.Load(filepath.Join(dir, sim.ConfigFile))
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}

// Table matches a whole table of an example.
func Table(name string) string { return `(?m)^\[` + name + `\].*\n(.+\n)*` }
