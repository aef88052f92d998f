package config_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"roadforce/config"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/sharing"
	"roadforce/mechanisms/vehicle"
)

const (
	least    = "[vehicle]\nid = \"cart\"\nmass_kg = 1000\n"
	curve    = least + "max_drive_force_n = 2000\n"
	braked   = curve + "max_brake_force_n = 3000\n"
	drivable = braked + "actuator_lag_s = 0\nactuator_delay_s = 0.0\n"
	drive    = "[control]\nmode = \"drive\"\n"
)

var (
	inf   = math.Inf(1)
	alike = cmp.Options{cmpopts.IgnoreUnexported(config.Config{}), cmpopts.IgnoreFields(config.Config{}, "Text"), cmpopts.EquateApprox(1e-12, 0),
		cmp.Comparer(func(a, b *sharing.Description) bool { return reflect.DeepEqual(a, b) })}
)

// load saves text as c.toml in a new folder, beside files given as name, text, name, text.
func load(t *testing.T, text string, files ...string) (*config.Config, error) {
	t.Helper()
	dir := t.TempDir()
	for files = append(files, "c.toml", text); len(files) > 0; files = files[2:] {
		if err := os.WriteFile(filepath.Join(dir, files[0]), []byte(files[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return config.Load(filepath.Join(dir, "c.toml"))
}

func mustLoad(t *testing.T, text string, files ...string) *config.Config {
	t.Helper()
	c, err := load(t, text, files...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestEveryExampleLoads(t *testing.T) {
	paths, _ := filepath.Glob("examples/*.toml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		c, err := config.Load(path)
		if err == nil {
			_, err = c.Route()
		}
		if err != nil {
			t.Error(err)
		}
	}
}

var usualCare = config.Care{Mode: config.Advise, Settings: care.Settings{Pace: 0.6, Floor: 1, SlideCost: 10, Confounders: []string{"wary"}}}

func TestCart(t *testing.T) {
	got, err := config.Load("examples/cart.toml")
	want := &config.Config{
		Path: "examples/cart.toml",
		Vehicle: vehicle.Spec{
			ID: "cart", Mass: 450, DragArea: 1.3, MaxBrake: 2400, Lag: 0.3, Delay: 0.15,
			Engine: vehicle.Engine{Curve: &vehicle.Curve{MaxForce: 1900, Power: 8000}},
		},
		Fleet: &config.Fleet{Name: "campus", Brokers: []string{"tcp://127.0.0.1:1883"}},
		Map:   config.Map{Dir: "examples/state", Cell: 1, Budget: 1e9, Description: sharing.Default()},
		Control: config.Control{
			HazardFloor: 1,
			Mode:        config.Drive, RoutePath: "examples/cart-route.csv", Rate: 50, MaxSpeed: inf, MaxAccel: 1.5, MaxDecel: inf, MaxJerk: inf,
		},
		Care: usualCare,
		Rig:  &config.Rig{Socket: "examples/rig.sock"},
	}
	if diff := cmp.Diff(want, got, alike); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestDefaults(t *testing.T) {
	got := mustLoad(t, "\ufeff"+strings.ReplaceAll(least, "\n", "\r\n"))
	want := &config.Config{
		Path:    got.Path,
		Vehicle: vehicle.Spec{ID: "cart", Mass: 1000, DragArea: 0.6, Lag: 0.2, Delay: 0.1, Engine: vehicle.Engine{Meter: &vehicle.Meter{}}},
		Map:     config.Map{Dir: filepath.Join(filepath.Dir(got.Path), "state"), Cell: 1, Budget: 1e9, Description: sharing.Default()},
		Control: config.Control{Mode: config.Observe, Rate: 50, MaxSpeed: inf, MaxAccel: inf, MaxDecel: inf, MaxJerk: inf, HazardFloor: 1},
		Care:    usualCare,
	}
	if diff := cmp.Diff(want, got, alike); diff != "" {
		t.Error(diff)
	}
	if route, err := got.Route(); route != nil || err != nil {
		t.Errorf("got the route %v, %v", route, err)
	}
	wantError(t, got.ThrottleModel(), "c.toml:1: to turn a throttle into force, [vehicle] needs max_drive_force_n")
	if err := mustLoad(t, drivable+drive).ThrottleModel(); err != nil {
		t.Error(err)
	}
}

func TestEngines(t *testing.T) {
	for keys, want := range map[string]vehicle.Engine{
		"max_drive_force_n = 2e3": {Curve: &vehicle.Curve{MaxForce: 2000}},
		"power_kw = 8":            {Meter: &vehicle.Meter{}},
		"engine = 'measured_power'\nmax_drive_force_n = 2000": {Meter: &vehicle.Meter{}},
		"engine = 'geared'\nmax_drive_force_n = 2000\ntorque_nm = 90\npower_kw = 0.5": {
			Geared: &vehicle.Geared{Curve: vehicle.Curve{MaxForce: 2000, Power: 500}, Torque: 90},
		},
		"engine = 'dc_motor'\nstall_force_n = 900\nfree_speed_m_s = 7\nregenerative = true": {
			Motor: &vehicle.Motor{StallForce: 900, FreeSpeed: 7, MaxForce: 900, Regenerative: true},
		},
	} {
		if diff := cmp.Diff(want, mustLoad(t, least+keys).Vehicle.Engine); diff != "" {
			t.Errorf("%s:\n%s", keys, diff)
		}
	}
}

func TestBrokers(t *testing.T) {
	for url, want := range map[string]string{
		"mqtt://depot": "tcp://depot:1883", "TCP://depot:1884/": "tcp://depot:1884", "tcp://[::1]": "tcp://[::1]:1883",
	} {
		if got := *mustLoad(t, least+fmt.Sprintf("[fleet]\nbroker = [%q, 'tls://spare']\nallow_plaintext = true", url)).Fleet; !cmp.Equal(got, config.Fleet{Name: "default", Brokers: []string{want, "tls://spare:8883"}}) {
			t.Errorf("%s gave %v", url, got)
		}
	}
	for _, url := range []string{"tcp://me:secret@depot", "me:secret@depot", "tcp://depot?password=secret", "tcp://me:secret", "depot:1883", "ws://depot", "tcp://depot:70000"} {
		_, err := load(t, least+fmt.Sprintf("[fleet]\nbroker = %q", url))
		if wantError(t, err, "c.toml:5: broker"); strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%v gives the secret away", err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "1: [vehicle] needs id"},
		{"# mine\n\n[vehicle]\nid = 'a'", "3: [vehicle] needs mass_kg to turn force"},
		{least + "power_kw = 8 kW", "4: not valid TOML"},
		{least + "\nmass_kg = 1", "5: not valid TOML"},
		{least + "[vehicle]", "4: not valid TOML"},
		{least + "pwoer_kw = 8\nzeal = 1", `4: unknown key "pwoer_kw" in [vehicle]; did you mean power_kw?`},
		{"[vehicle]\nMass = 8", `2: unknown key "Mass" in [vehicle]; did you mean mass_kg?`},
		{least + "mode = 'drive'", `4: unknown key "mode" in [vehicle]; it belongs under [care] or [control]`},
		{least + "[vehicle.tyres]\nwidth = 1", `4: unknown key "tyres"`},
		{least + "[contrl]", "4: unknown table [contrl]; did you mean control?"},
		{least + "[[rig]]", "4: rig must be a table"},
		{"\nid = 'a'\n" + least, `2: "id" is outside any table; it belongs under [vehicle]`},
		{"\nmap.cell_m = 0\n" + least, "2: cell_m is 0, and must be from 0.02 to 50"},
		{"\nmap = {cell_m = 51}\n" + least, "2: cell_m is 51"},
		{"[vehicle]\nid = 'my cart'\nmass_kg = 1", `2: id is "my cart"`},
		{"[vehicle]\nid = 7\nmass_kg = 1", "2: id must be text in quotes"},
		{"[vehicle]\nid = 'a'\nmass_kg = '450'", "3: mass_kg must be a number"},
		{"[vehicle]\nid = 'a'\nmass_kg = nan", "3: mass_kg is NaN"},
		{least + "power_kw = -1", "4: power_kw is -1"},
		{least + "max_drive_force_n = 1e9", "4: max_drive_force_n is 1e+09, and must be from 1 to 196200"},
		{least + "engine = 'steam'", `4: engine is "steam", and must be one of "curve", "dc_motor"`},
		{least + "engine = 'curve'", `1: [vehicle] needs max_drive_force_n for engine = "curve"`},
		{curve + "torque_nm = 90", `5: torque_nm means nothing to the engine "curve"; remove it, or set engine = "geared"`},
		{least + "engine = 'dc_motor'\npower_kw = 1", "5: power_kw means nothing"},
		{least + "[fleet]", "4: [fleet] needs broker"},
		{least + "[fleet]\nbroker = 'tcp://depot'", "5: broker is on another computer"},
		{least + "[fleet]\nbroker = ['tls://depot', 'tcp://127.0.0.1.example']", "5: broker is on another computer"},
		{least + "[fleet]\nbroker = []", "5: broker must list 1 to 16"},
		{least + "[fleet]\nbroker = [1883]", "5: broker must have the form"},
		{least + "[fleet]\nbroker = ['tls://a', 'tcp://localhost']\nca_file = 'ca'", "6: ca_file needs a broker"},
		{least + "[site]", "4: [site] needs lat for a circle"},
		{least + "[site]\nlat = 48\nlon = 9", "4: [site] needs radius_m"},
		{least + "[site]\ncorners = [[48, 9], [48, 9.1], [48.1, 9]]\nradius_m = 9", "6: radius_m is for a circle"},
		{least + "[site]\ncorners = [48, 9, 48, 9.1, 48.1, 9]", "5: corners must be a list of [lat, lon]"},
		{least + "[site]\ncorners = [[139, 35], [139, 35.1], [139.1, 35]]", "5: corners is 139, and must be from -90 to 90"},
		{least + "[site]\ncorners = [[48, 9], [48, 9.1]]", "5: an area needs three corners"},
		{least + "[rig]", "4: [rig] needs socket"},
		{least + "[map]\ndir = ''", "5: dir is empty"},
		{least + "[map]\ndir = '~/map'", "5: dir starts with ~"},
		{least + "[control]\nmode = 'Drive'", `5: mode is "Drive", and must be one of "observe", "drive"`},
		{least + "[control]\nmax_speed_m_s = inf", "5: max_speed_m_s is +Inf"},
		{least + drive, "1: to drive, [vehicle] needs max_drive_force_n"},
		{least + "engine = 'measured_power'\n" + drive, "4: to drive, [vehicle] needs an engine other than"},
		{curve + drive, "1: [vehicle] needs max_brake_force_n"},
		{braked + drive, "1: [vehicle] needs actuator_lag_s to drive"},
		{drivable + drive + "rate_hz = 2", "10: rate_hz is 2, and driving needs at least 5"},
		{strings.Repeat("#\n", 100_000), " larger than 128 KiB"},
	} {
		_, err := load(t, c.text)
		wantError(t, err, "c.toml:"+c.want)
	}
	_, err := config.Load("absent.toml")
	wantError(t, err, "absent.toml: no such file")
}

func TestANumberIsAcceptedOrBlamed(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		key := rapid.SampledFrom([]string{
			"max_drive_force_n", "power_kw", "max_brake_force_n", "drag_area_m2", "actuator_lag_s", "actuator_delay_s",
		}).Draw(rt, "key")
		value := rapid.OneOf(rapid.Float64(), rapid.Float64Range(-1, 3e5)).Draw(rt, "value")
		text := least + fmt.Sprintf("%s = %e\n", key, value)
		if key != "max_drive_force_n" {
			text += "max_drive_force_n = 2000"
		}
		c, err := load(t, text)
		if err == nil && c.Vehicle.Validate() != nil || err != nil && !strings.Contains(err.Error(), "c.toml:4: "+key) {
			rt.Fatalf("%s gave %v", text, err)
		}
	})
}
