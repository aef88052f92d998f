package sim

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors"
)

// Setup is what a user would write down for one simulated vehicle.
type Setup struct {
	Spec          vehicle.Spec
	Mode          string
	Fleet, Broker string // both empty to run alone; spaces separate several brokers
	// FleetKeys are further lines for [fleet], and may go on into other tables.
	FleetKeys string
	// Exclude is a peer whose experiences are not used, and Tables is the rest of the file.
	Exclude, Tables string
	// Route is nil for none, and Speeds is nil for a route that is only a path.
	Route  []geo.LatLon
	Speeds []float64
}

// The files that Write leaves in its folder, or names.
const (
	ConfigFile = "roadforce.toml"
	RouteFile  = "route.csv"
	SocketFile = "rig.sock"
	MapDir     = "state"
)

// Write creates a folder with the vehicle's config and the files that it names.
func (s Setup) Write(dir string) error {
	files := map[string]string{}
	var config strings.Builder
	fmt.Fprintf(&config, "[vehicle]\nid = %q\nmass_kg = %g\nactuator_lag_s = %g\nactuator_delay_s = %g\n", s.Spec.ID, s.Spec.Mass, s.Spec.Lag, s.Spec.Delay)
	if s.Spec.Engine.Table == nil {
		fmt.Fprintf(&config, "drag_area_m2 = %g\nmax_brake_force_n = %g\n", s.Spec.DragArea, s.Spec.MaxBrake)
	}
	if s.Spec.Class != "" {
		fmt.Fprintf(&config, "class = %q\n", s.Spec.Class)
	}
	for name, value := range s.Spec.Attributes {
		fmt.Fprintf(&config, "attributes.%s = %q\n", name, value)
	}
	switch e := s.Spec.Engine; {
	case e.Curve != nil:
		fmt.Fprintf(&config, "max_drive_force_n = %g\npower_kw = %g\n", e.Curve.MaxForce, e.Curve.Power/1e3)
	case e.Geared != nil:
		fmt.Fprintf(&config, "engine = \"geared\"\nmax_drive_force_n = %g\npower_kw = %g\ntorque_nm = %g\n", e.Geared.MaxForce, e.Geared.Power/1e3, e.Geared.Torque)
	case e.Motor != nil:
		fmt.Fprintf(&config, "engine = \"dc_motor\"\nstall_force_n = %g\nfree_speed_m_s = %g\nmax_drive_force_n = %g\nregenerative = %t\n",
			e.Motor.StallForce, e.Motor.FreeSpeed, e.Motor.MaxForce, e.Motor.Regenerative)
	case e.Table != nil:
		config.WriteString("engine = \"table\"\naccel_map = \"accel_map.csv\"\nbrake_map = \"brake_map.csv\"\n")
		files["accel_map.csv"], files["brake_map.csv"] = gridCSV(e.Table.Accel), gridCSV(e.Table.Brake)
	}
	if s.Broker != "" {
		fmt.Fprintf(&config, "\n[fleet]\nname = %q\nbroker = [\"%s\"]\n%s\n", s.Fleet, strings.ReplaceAll(s.Broker, " ", `", "`), s.FleetKeys)
	}
	fmt.Fprintf(&config, "\n[map]\ndir = %q\n", MapDir)
	if s.Exclude != "" {
		fmt.Fprintf(&config, "exclude = [%q]\n", s.Exclude)
	}
	fmt.Fprintf(&config, "\n[rig]\nsocket = %q\n\n[control]\nmode = %q\n", SocketFile, s.Mode)
	if s.Route != nil {
		fmt.Fprintf(&config, "route = %q\n", RouteFile)
		files[RouteFile] = RouteCSV(s.Route, s.Speeds)
	}
	files[ConfigFile] = config.String() + s.Tables

	err := os.MkdirAll(dir, 0o755)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return err
}

// RouteCSV writes a route file; speeds may be nil.
func RouteCSV(points []geo.LatLon, speeds []float64) string {
	var text strings.Builder
	text.WriteString("lat,lon")
	if speeds != nil {
		text.WriteString(",speed")
	}
	for i, p := range points {
		fmt.Fprintf(&text, "\n%.9f,%.9f", p.Lat, p.Lon)
		if speeds != nil {
			fmt.Fprintf(&text, ",%.4f", speeds[i])
		}
	}
	return text.String() + "\n"
}

func gridCSV(g vehicle.Grid) string {
	var text strings.Builder
	row := func(label string, values []float64) {
		text.WriteString(label)
		for _, v := range values {
			fmt.Fprintf(&text, ",%g", v)
		}
		text.WriteByte('\n')
	}
	row("default", g.Speeds)
	for i, pedal := range g.Pedals {
		row(strconv.FormatFloat(pedal, 'g', -1, 64), g.Accel[i])
	}
	return text.String()
}

// LogCSV writes readings as a logger would: a row a tick, with the last fix held.
func LogCSV(readings []sensors.Reading) string {
	var text strings.Builder
	text.WriteString("time,lat,lon,speed_mps,throttle\n")
	position := ","
	for _, r := range readings {
		if r.HasFix {
			position = fmt.Sprintf("%.8f,%.8f", r.Fix.Lat, r.Fix.Lon)
		}
		fmt.Fprintf(&text, "%.2f,%s,%.3f,%.4f\n", r.Time, position, r.WheelSpeed.V, r.Throttle.V)
	}
	return text.String()
}
