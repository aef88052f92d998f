package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"roadforce/mechanisms/geo"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

func TestAnOperatorsDay(t *testing.T) {
	t.Parallel()
	s, scene := newShell(t), sim.Campus(site, 300, 1)
	node, broker := s.serve("--listen", "localhost:0")
	s.write("ops.toml", fmt.Sprintf("[fleet]\nname = 'test'\nbroker = '%s'\n", broker))
	van, cart := newCar(t, "van", sim.Van(), scene, broker).start(), newCar(t, "cart", sim.Cart(), scene, broker)
	van.errand()
	van.end(syscall.SIGTERM)

	// The broker keeps what it has through a restart.
	if _ = node.Process.Signal(syscall.SIGTERM); node.Wait() != nil {
		t.Error("the broker did not exit with 0")
	}
	s.serve("--listen", strings.TrimPrefix(broker, "tcp://"))
	cart.start().tick()
	wantLines(t, s.run("status", "--broker", broker), `^FLEET +VEHICLE +STATUS`, `^test +cart +online +disarmed .* ok`, `^test +van +offline +- `)
	var fleet []struct {
		ID, Status string
		Health     struct{ Sync struct{ Synced bool } }
	}
	if err := json.Unmarshal([]byte(s.run("status", "-c", "ops.toml", "--json")), &fleet); err != nil || len(fleet) != 2 || !fleet[0].Health.Sync.Synced || fleet[1].Status != "offline" {
		t.Errorf("%+v, %v", fleet, err)
	}

	at := scene.Points[150]
	wantLines(t, s.run("command", "-c", "ops.toml", "cart", "map", fmt.Sprint(at.Lat), fmt.Sprint(at.Lon)), `"contributors":\[\{"id":"van","passes":1,`)
	s.refused("allow_motion", "command", "-c", "ops.toml", "cart", "target", "2")
	s.refused("target needs a speed", "command", "-c", "ops.toml", "cart", "target", "fast")
	s.refused("is not a command", "command", "-c", "ops.toml", "cart", "halt")
	s.refused("flags go before", "command", "cart", "stop", "-c", "ops.toml")
	s.refused("--fleet NAME is required", "forget", "van")
	s.refused("not a vehicle's id", "forget", "-c", "ops.toml", "#")

	profile := []string{"map", "profile", "--config", sim.ConfigFile, sim.RouteFile}
	before := cart.run(profile...)
	wantRoad(cart.shell, before, scene, 0.15)
	cart.run("map", "backup", "--config", sim.ConfigFile, "backup.db")
	cart.refused("exists", "map", "backup", "--config", sim.ConfigFile, sim.ConfigFile)
	cart.refused("corrupt", "map", "restore", "--config", sim.ConfigFile, sim.RouteFile)
	spare := newCar(t, "spare", sim.Cart(), scene, "")
	if spare.run("map", "restore", "--config", sim.ConfigFile, filepath.Join(cart.dir, "backup.db")); spare.run(profile...) != before {
		t.Error("the restored map differs")
	}

	wantLines(t, s.run("forget", "-c", "ops.toml", "van"), `forget van; [1-9]\d* experiences`)
	s.run("command", "-c", "ops.toml", "cart", "exclude", "bus") // its reply follows the order
	wantLines(t, cart.run("map", "restore", "--config", sim.ConfigFile, "backup.db"), `: 0 experiences added`)
	if n := len(cart.holds()); n > 0 {
		t.Errorf("the cart still has %d", n)
	}
}

func TestStatusOnATerminalIsLiveAndObeysNoPeer(t *testing.T) {
	t.Parallel()
	broker, s := brokertest.Start(t), newShell(t)
	say := func(topic, payload string) {
		broker.Publish(brokertest.Message{Topic: "roadforce/v1/test/vehicle/" + topic, Payload: []byte(payload), Retained: true})
	}
	say("cart/status", `{"status":"on\u001b]0;title\u0007\u009b\tline"}`)
	say("cart/health", "{\"faults\":[{\"code\":\"\u202e\u009b2J\"}]}")
	say("junk/health", "[")
	cmd := s.command("status", "--broker", broker.URL())
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var shown []byte
	for _, want := range []string{"cart", "lost"} {
		for chunk := make([]byte, 4096); !strings.Contains(string(shown), want); {
			n, err := terminal.Read(chunk)
			if shown = append(shown, chunk[:n]...); err != nil || len(shown) > 100_000 {
				t.Fatalf("%v after %q", err, shown)
			}
		}
		say("van/status", `{"status":"lost"}`)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_, _ = io.Copy(io.Discard, terminal)
	text := string(shown) + s.run("status", "--broker", broker.URL(), "--json")
	if err := cmd.Wait(); err != nil || !strings.Contains(text, "\x1b[2F") || strings.Contains(text, "\x1b]") || strings.ContainsAny(text, "\a\t\u009b\u202e") {
		t.Errorf("%v, after %q", err, text)
	}
}

func TestExportHasEachRoadOnceInEachDirection(t *testing.T) {
	t.Parallel()
	scene := sim.Campus(site, 1200, 4)
	back := sim.NewScene(reversed(scene.Points[:400]), nil, sim.Cruise(5))
	v := newCar(t, "-cart", sim.Cart(), scene, "")
	for i, driven := range []*sim.Scene{scene, scene, scene.Beside(0.5), back} {
		v.write("log.csv", sim.LogCSV(sim.Scout{Scene: driven, Machine: sim.Exact(sim.Cart()), Seed: uint64(i)}.Readings()))
		v.run("replay", "--config", sim.ConfigFile, "--accuracy", "0.3", "log.csv")
	}
	text := v.run("map", "export", "--config", sim.ConfigFile, "--format", "CSV")
	table, path := v.columns(text), scene.Route.Path
	var forward, backward, squares float64
	for i := range table["lat"] {
		at := geo.LatLon{Lat: table["lat"][i], Lon: table["lon"][i]}
		path.Approaches(at.Point(), 3, func(f geo.Foot) {
			if at.Heading(table["course_deg"][i]).Cos(path.Heading(f.Along, 2)) < 0 {
				backward++
			} else {
				forward, squares = forward+1, squares+math.Pow(table["road_m_s2"][i]-scene.Course.Road(f.Along), 2)
			}
		})
	}
	if rms := math.Sqrt(squares / forward); math.Abs(forward-1200) > 25 || math.Abs(backward-400) > 15 || !(rms < 0.06) || !strings.Contains(text, ",'-cart\n") {
		t.Errorf("%g cells go forward, %.3f m/s² from the truth, and %g go back", forward, rms, backward)
	}

	var collection struct {
		Type     string
		Features []struct {
			Geometry   struct{ Coordinates [][2]float64 }
			Properties map[string]any
		}
	}
	if err := json.Unmarshal([]byte(v.run("map", "export", "--config", sim.ConfigFile)), &collection); err != nil || len(collection.Features) != len(table["lat"]) {
		t.Fatalf("%d features, %v", len(collection.Features), err)
	}
	if f := collection.Features[100]; f.Geometry.Coordinates[0] != [2]float64{table["lon"][100], table["lat"][100]} || f.Properties["road_m_s2"] != table["road_m_s2"][100] {
		t.Errorf("the two formats differ at %+v", f)
	}
	if empty := newCar(t, "new", sim.Cart(), scene, "").run("map", "export", "--config", sim.ConfigFile); !json.Valid([]byte(empty)) {
		t.Errorf("with no map it prints %q", empty)
	}
}

func reversed(points []geo.LatLon) []geo.LatLon {
	points = slices.Clone(points)
	slices.Reverse(points)
	return points
}

// Each of these is refused before anything listens.
func TestTheBrokerStaysOnLoopbackWithoutCredentials(t *testing.T) {
	s := newShell(t)
	s.write("users", "# the site\r\nVehicle  cart open sesame\r\n\r\noperator ops 123\r\n")
	s.write("bad", "vehicle cart\n")
	s.write("twice", "vehicle cart a\noperator cart b\n")
	s.write("empty", "\n")
	s.refused("needs a vehicle or an operator", "broker", "--listen", ":0")
	s.refused("needs a vehicle or an operator", "broker", "--listen", ":0", "--allow-plaintext")
	s.refused("needs --cert and --key", "broker", "--listen", ":0", "--users", "users")
	s.refused("add a node", "broker", "--cluster", ":0", "--name", "a", "--peer", "127.0.0.1:1")
	s.refused("all of --name", "broker", "--cluster", "127.0.0.1:1")
	s.refused("bad: line 1", "broker", "--users", "bad")
	s.refused("twice: line 2", "broker", "--users", "twice")
	s.refused("no user", "broker", "--users", "empty")
	s.refused("not ip:port", "broker", "--listen", "1883")

	if err := brokertest.Issue(s.dir); err != nil {
		t.Fatal(err)
	}
	_, broker := s.serve("--listen", "127.0.0.1:0", "--users", "users", "--cert", "server.pem", "--key", "server.key", "--ca", "ca.pem")
	s.write("password", "123\n")
	login := fmt.Sprintf("[fleet]\nbroker = '%s'\nca_file = 'ca.pem'\nusername = 'ops'\n", broker)
	const certificate = "cert_file = 'client.pem'\nkey_file = 'client.key'\n"
	s.write("ops.toml", login+certificate+"password_file = 'password'")
	wantLines(t, s.run("status", "-c", "ops.toml"), "no vehicle")
	for _, wrong := range []string{"password_file = 'password'", certificate + "password_file = 'users'"} {
		s.write("ops.toml", login+wrong)
		s.refused("connect", "status", "-c", "ops.toml")
	}
}
