package daemon_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"roadforce/daemon/fleet"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

// schemas checks payloads, and fails the test if any schema that matches a pattern has had none.
func schemas(t *testing.T, pattern string) (check func(name string, payload []byte)) {
	t.Helper()
	paths, _ := filepath.Glob("../docs/schemas/" + pattern + ".json")
	compiled, unused := map[string]*jsonschema.Schema{}, map[string]bool{}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		compiled[name], unused[name] = jsonschema.NewCompiler().MustCompile(path), true
	}
	t.Cleanup(func() {
		if len(unused) > 0 {
			t.Errorf("nothing was checked against %v", unused)
		}
	})
	return func(name string, payload []byte) {
		t.Helper()
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(payload))
		if delete(unused, name); compiled[name] == nil {
			t.Fatalf("%s has no schema", name)
		} else if err == nil {
			err = compiled[name].Validate(value)
		}
		if err != nil {
			t.Fatalf("%s: %.500s\n%v", name, payload, err)
		}
	}
}

func TestTheManualsExamplesFitTheSchemas(t *testing.T) {
	manual, err := os.ReadFile("../docs/mqtt.md")
	if err != nil {
		t.Fatal(err)
	}
	check := schemas(t, "*")
	for _, section := range strings.Split(string(manual), "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		for _, example := range regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(section, -1) {
			check(strings.ToLower(title), []byte(example[1]))
		}
	}
}

func TestRealMessagesFitTheSchemas(t *testing.T) {
	broker, scene, m, dir := brokertest.Start(t), oily(), worn(sim.Van()), folder(t)
	heard := broker.Watch(topics + "#")
	setup := inFleet(scene.Setup(m, "drive"), broker.URL())
	holding(t, dir, sim.Scouted(sim.NewScene(scene.Points, nil, sim.Cruise(5)), 1)) // for it to relay
	broker.Publish(brokertest.Message{Topic: topics + "context/weather", Payload: []byte(`{"value":"rain"}`), Retained: true})
	if _, err := fleet.Forget(t.Context(), access(broker), "bus"); err != nil {
		t.Fatal(err)
	}
	v := startIn(t, dir, setup)
	trip := v.brink(scene, m)
	for _, c := range []fleet.Command{{Verb: fleet.Map, Lat: &scene.Points[50].Lat, Lon: &scene.Points[50].Lon}, {Verb: fleet.Exclude, Vehicle: "robot"}, {Verb: fleet.Go}} {
		_, _ = fleet.Send(t.Context(), access(broker), "van", c)
	}
	v.finish(trip)
	if _, err := v.command(broker, trip, func(*sensors.Reading) {}, fleet.Command{Verb: fleet.Stop}); err != nil {
		t.Fatal(err)
	}
	v.stop()

	check := schemas(t, "*")
	for _, m := range heard.Messages() {
		levels := strings.Split(strings.TrimPrefix(m.Topic, topics), "/")
		if name := levels[0]; len(m.Payload) > 0 {
			if name == "vehicle" || name == "operator" {
				name = levels[2]
			}
			check(name, m.Payload)
		}
	}
}
