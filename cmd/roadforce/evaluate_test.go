package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadforce/mechanisms/geo"
	"roadforce/rig/evaluate"
	"roadforce/rig/sim"
	"roadforce/sensors"
)

func (s shell) evaluate(args ...string) (r evaluate.Result) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.run(append([]string{"evaluate", "--json"}, args...)...)), &r); err != nil {
		s.Fatal(err)
	}
	s.Logf("%+v: %s", r.All, r.Summary)
	return r
}

// writeDrives writes a log of each of some drives by worn carts, and returns the arguments that name them and their config.
func writeDrives(s shell, scouts ...sim.Scout) []string {
	s.Helper()
	if err := (sim.Setup{Spec: sim.Cart(), Mode: "observe"}).Write(s.dir); err != nil {
		s.Fatal(err)
	}
	args := []string{"--config", sim.ConfigFile, "--accuracy", "0.3"}
	for i, scout := range scouts {
		scout.Machine, scout.Seed = sim.Worn(sim.Cart(), rand.New(rand.NewPCG(uint64(i), 9))), uint64(i)
		args = append(args, fmt.Sprint("drive ", i, ".csv"))
		s.write(args[len(args)-1], sim.LogCSV(scout.Readings()))
	}
	return args
}

func TestEvaluateSaysPlainlyWhetherTheMapHelps(t *testing.T) {
	t.Parallel()
	hills, road := sim.Campus(site, 900, 1), sim.Trace(site, 0, sim.Piece{Length: 900})
	steady := sim.NewScene(road, hills.Course.Ground, sim.Cruise(5))
	// All slow down at the same places on a level road, and the throttle that is logged is noise.
	habit := sim.NewScene(road, nil, func(along, _ float64) float64 { return 5 + 2*math.Sin(along/23) })
	noise := rand.New(rand.NewPCG(1, 1))
	broken := func(r *sensors.Reading, _ float64) { r.Throttle.V = 0.1 + 0.02*noise.Float64() }
	other := func(seed uint64) sim.Scout {
		return sim.Scout{Scene: sim.NewScene(road, sim.Hills(rand.New(rand.NewPCG(seed, 0)), 900, 40), sim.Cruise(5))}
	}
	for name, c := range map[string]struct {
		scouts []sim.Scout
		want   evaluate.Verdict
	}{
		"hills":                      {slices.Repeat([]sim.Scout{{Scene: hills}}, 3), evaluate.Helps},
		"hills at a steady speed":    {slices.Repeat([]sim.Scout{{Scene: steady}}, 3), evaluate.Helps},
		"a level road":               {slices.Repeat([]sim.Scout{{Scene: sim.NewScene(road, nil, sim.Cruise(5))}}, 3), evaluate.NoHelp},
		"a road that keeps changing": {[]sim.Scout{other(1), other(2), other(3)}, evaluate.NoHelp},
		"nothing but habit":          {slices.Repeat([]sim.Scout{{Scene: habit, Tamper: broken}}, 3), evaluate.Unproven},
		"one drive":                  {[]sim.Scout{{Scene: hills}}, evaluate.TooLittle},
		"there and back":             {[]sim.Scout{{Scene: steady}, {Scene: sim.NewScene(reversed(road), nil, sim.Cruise(5))}}, evaluate.TooLittle},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			if r := s.evaluate(writeDrives(s, c.scouts...)...); r.Verdict != c.want {
				t.Errorf("the verdict is %s", r.Verdict)
			}
			if _, err := os.Stat(filepath.Join(s.dir, sim.MapDir)); err == nil {
				t.Error("it has made a map")
			}
		})
	}
}

func TestEvaluateLeavesOutWhatThereIs(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	loop := sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 500, Turn: 360}), sim.Hills(rand.New(rand.NewPCG(3, 0)), 490, 25), func(float64, float64) float64 { return 5 })
	args := writeDrives(s, sim.Scout{Scene: loop, Metres: 1500}, sim.Scout{Scene: loop})
	stored, first, second := args[:2], args[:5], slices.Concat(args[:4], args[5:])
	wantLines(t, s.run(append([]string{"evaluate"}, stored...)...), "^Nothing can be said")
	for by, log := range [][]string{first, second} {
		s.run(append([]string{"replay"}, log...)...)
		if r := s.evaluate(stored...); r.By != []evaluate.By{evaluate.Pass, evaluate.Trip}[by] || r.Verdict != evaluate.Helps || len(r.Rows) != by+1 {
			t.Errorf("by %s, it has %d rows and the verdict %s", r.By, len(r.Rows), r.Verdict)
		}
	}
	wantLines(t, s.run(append([]string{"evaluate"}, args...)...), `^left out +seconds +no map +the map +no engine +shifted +cut`, `^drive_0 +\d+ +0\.\d{3}`, `^all `, "^The map helps")
	s.write("copy.csv", s.read(args[5]))
	if r := s.evaluate(append(second, "copy.csv")...); r.Verdict != evaluate.TooLittle {
		t.Errorf("a copy of a log predicts it, with the verdict %s", r.Verdict)
	}
	s.refused("not vehicle, trip or pass", "evaluate", "--by", "day", "-c", sim.ConfigFile)
}

func TestEvaluateComparesWithTheSlope(t *testing.T) {
	t.Parallel()
	s, ground := newShell(t), []sim.Stretch{}
	for from := 0.0; from < 1500; from += 10 {
		ground = append(ground, sim.Stretch{From: from, Grade: 0.05 * math.Sin(from/70), Rolling: sim.Tarmac})
	}
	scene := sim.NewScene(sim.Trace(site, 0, sim.Piece{Length: 1500}), ground, sim.Cruise(5))
	args := writeDrives(s, sim.Scout{Scene: scene}, sim.Scout{Scene: scene})
	if r := s.evaluate(args...); r.Slope != nil {
		t.Errorf("with no altitude it has %+v", r.Slope)
	}
	lat, lines := s.columns(s.read(args[4]))["lat"], strings.Split(strings.TrimSpace(s.read(args[4])), "\n")
	lines[0] += ",Altitude (ft)"
	for i := range lat {
		along := geo.LatLon{Lat: lat[i], Lon: site.Lon}.Point().Distance(site.Point())
		lines[i+1] += strings.Replace(fmt.Sprintf(",%.1f", -0.05*70*math.Cos(along/70)/0.3048), "NaN", "", 1)
	}
	s.write(args[4], strings.Join(lines, "\n")+"\n")
	if r := s.evaluate(args...); r.Slope == nil || r.Slope.Correlation < 0.97 || math.Abs(r.Slope.Scale-1) > 0.3 {
		t.Errorf("got %+v", r.Slope)
	}
}
