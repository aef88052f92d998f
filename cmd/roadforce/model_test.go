package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"roadforce/mechanisms/sharing"
	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

func TestModelAnswersInJSON(t *testing.T) {
	s := newShell(t)
	s.write("m.dag", "\ufeffdag {\r\n U [latent] ; size -> treatment -> cured ; size -> cured ; U -> X -> Y ; U -> Y\r\n}")
	s.write("stones.csv", "Kidney stones\nTreatment;Size;Cured;Count\nA;small;1;81\nA;small;0;6\nA;large;1;192\nA;large;0;71\n\nB;small;1;234\nB;Small;0;36\nB;large;1;55\nB;large;0;25\n")
	for args, want := range map[string]string{
		"separated --x size,cured --y Y":                                         `{"separated":true}`,
		"separated --x treatment --y cured --given size":                         `{"separated":false}`,
		"adjust --x treatment --y cured":                                         `{"sets":[["size"]]}`,
		"adjust --x size --y cured":                                              `{"sets":[[]]}`,
		"adjust --x X --y Y":                                                     `{"sets":[]}`,
		"imitable --actions treatment --reward cured --order X,Y,size,treatment": `{"imitable":true,"sets":{"treatment":["size"]}}`,
		"imitable --actions size --reward cured --order X,Y,size,treatment":      `{"imitable":true,"sets":{"size":[]}}`,
		"imitable --actions X --reward Y --order U,X,Y,size,treatment,cured":     `{"imitable":false,"sets":{}}`,
	} {
		if got := strings.Join(strings.Fields(s.run(strings.Fields("model "+args+" m.dag --json")...)), ""); got != want {
			t.Errorf("%s: %s", args, got)
		}
	}
	wantLines(t, s.run("model", "adjust", "m.dag", "--x", "treatment", "--y", "cured", "--data", "stones.csv"), `"a".* 0\.8325 `, `"b".* 0\.7789 `)
	s.refused(`no variable "Size"; it has "size"`, "model", "separated", "m.dag", "--x", "Size", "--y", "Y")
}

func TestModelAdjustLosesNoCaseToTheHeader(t *testing.T) {
	s := newShell(t)
	s.write("m.dag", "dag { treatment -> cured }")
	args := strings.Fields("model adjust m.dag --x treatment --y cured --data cases.csv")
	const header, cases = "treatment,cured\n", "A,1\nA,0\n,\nB,1\n"
	for first, want := range map[string]string{"A,yes\n": `cases.csv:2: "yes" in column "cured" is not a number`, "A,NA\n": `cases.csv:2: "cured" is empty`} {
		s.write("cases.csv", header+first+cases+first)
		s.refused(want, args...)
	}
	s.write("cases.csv", header+"-,share\n"+cases)
	wantLines(t, s.run(args...), `"a".* 0\.5 `, `"b".* 1 `)
}

func (v *car) configure(table, keys string) {
	v.write(sim.ConfigFile, strings.Replace(v.read(sim.ConfigFile), "["+table+"]\n", "["+table+"]\n"+keys+"\n", 1))
}

func announce(broker *brokertest.Server, weather string) {
	broker.Publish(brokertest.Message{Topic: "roadforce/v1/test/context/weather", Payload: []byte(weather), Retained: true})
}

func (v *car) record(manned bool) sim.Record {
	v.Helper()
	record, err := sim.Errand{Scene: v.scene, Trip: v.trip(), Manned: manned}.Run(v.Context(), v.bench)
	if v.end(syscall.SIGTERM); err != nil {
		v.Fatal(err)
	}
	return record
}

func TestADescriptionDecidesWhoSlowsForAPeersSlide(t *testing.T) {
	t.Parallel()
	broker, icy, dry := brokertest.Start(t), sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 150}), nil, sim.Cruise(6)), sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 150}), nil, sim.Cruise(6))
	icy.Course.Spills = []sim.Spill{{From: 125, To: 300, Grip: 0.07}}
	announce(broker, "snow")
	van := newCar(t, "van", sim.Van(), icy, broker.URL())
	van.configure("vehicle", `attributes = { tyre = "summer" }`)
	van.start().record(false)

	for i, c := range []struct {
		arrow, weather, verdict string
		slows                   bool
	}{
		{"weather -> grip", "snow", "transfers", true}, // first, for one that brakes hard and holds clears the hazard
		{"tyre -> grip", "snow", "is not shown to transfer: tyre -> grip", false},
		{"weather -> grip", "dry", "is not shown to transfer: weather -> grip", false},
	} {
		announce(broker, c.weather)
		v := newCar(t, fmt.Sprint("cart", i), sim.Cart(), dry, broker.URL())
		v.configure("vehicle", `attributes = { tyre = "winter" }`)
		v.configure("map", `description = "fleet.dag"`)
		v.write("fleet.dag", strings.Replace(sharing.DefaultText, "dag {", "dag { "+c.arrow, 1))
		if speed := v.start().record(false).Between(130, 131)[0].Speed; (speed < 5.5) != c.slows {
			t.Errorf("%+v: it had %.1f m/s at 130 m", c, speed)
		}
		wantLines(t, v.run("model", "explain", "-c", sim.ConfigFile, "--context", "weather="+c.weather), `^van, \d+ experiences: .*\n  road  transfers\n  slope transfers\n  grip  `+c.verdict)
		v.write("fleet.dag", "dag { position -> road -> grip -> road }")
		v.refused("fleet.dag: the diagram has a cycle", "run", "-c", sim.ConfigFile)
	}
}

func TestRunFollowsWhatPeopleDidInThisWeatherWithinTheRoute(t *testing.T) {
	t.Parallel()
	at := func(speed float64) *sim.Scene {
		return sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 150}), nil, sim.Cruise(speed))
	}
	broker := brokertest.Start(t)
	v := newCar(t, "cart", sim.Cart(), at(5), broker.URL())
	driving := v.read(sim.ConfigFile)
	v.start().record(false) // the daemon's own pass is no example
	v.write(sim.ConfigFile, strings.Replace(driving, `"drive"`, `"observe"`, 1))
	for weather, speed := range map[string]float64{"rain": 3, "dry": 7} {
		announce(broker, weather)
		v.scene = at(speed)
		v.start().record(true)
	}
	v.write(sim.ConfigFile, driving)
	v.write("drivers.dag", `dag { gate [at="50-100"] reward [outcome] weather -> {gate reward} gate -> reward }`)
	policy, notes, err := v.try("imitate", "-c", sim.ConfigFile, "--diagram", "drivers.dag")
	if wantLines(t, notes, `^gate, 50 to 100 m: 2 passes .* depends on weather`); err != nil {
		t.Fatal(err)
	}
	v.write("policy.json", policy)
	v.configure("control", `policy = "policy.json"`)
	for weather, want := range map[string]float64{"rain": 3, "dry": 5} {
		announce(broker, weather)
		v.scene = at(5)
		for _, m := range v.start().record(false).Between(52, 98) {
			if m.Speed < want-0.2 || m.Speed > want+0.2 {
				t.Fatalf("%s: %.2f m/s at %.0f m", weather, m.Speed, m.Along)
			}
		}
	}
	wantLines(t, v.run("whatif", "-c", sim.ConfigFile, "--context", "weather=rain", "--plot", "trip.png"), `^time, s +4\d\.\d`, "^It gets through in 100%")
	wantLines(t, v.run("whatif", "-c", sim.ConfigFile, "--pass", "cart", "--brake-earlier", "2", "--plot", "trip.png"), `^ends at, m +1[45]\d\.\d +1[34]\d\.\d`)
	if !strings.HasPrefix(v.read("trip.png"), "\x89PNG") {
		t.Error("there is no plot")
	}
	v.write("drivers.dag", `dag { gate [exposure] reward [outcome] child [latent] child -> {gate reward} gate -> reward }`)
	v.refused("A sensor for child would be enough", "imitate", "-c", sim.ConfigFile, "--diagram", "drivers.dag")
	v.write(sim.RouteFile, sim.RouteCSV(at(5).Points[:100], at(5).Route.Speed[:100]))
	v.refused("made for another route", "run", "-c", sim.ConfigFile)
}
