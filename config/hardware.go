package config

import (
	"maps"
	"slices"
	"strings"

	"roadforce/sensors/can"
)

// Hardware is what is wired to the vehicle's board. A part with no Device is absent.
type Hardware struct {
	Position        Position
	Wheel           Wheel
	Throttle, Brake Pedal
	Arm             Arm

	// Links that several parts may share. Each is nil unless its table is there.
	CAN  *CAN
	VESC *VESC
	Live *Live

	DriveOutput, BrakeOutput Output
	Safety                   Safety
}

// Device says what a part is.
type Device string

// The devices, as they are spelt in the file.
const (
	NMEA    Device = "nmea"
	UBlox   Device = "ublox"
	Track   Device = "track"
	Encoder Device = "encoder"
	AS5600  Device = "as5600"
	ADS1115 Device = "ads1115"
	RC      Device = "rc"
	Switch  Device = "switch"

	PCA9685 Device = "pca9685"
	MCP4725 Device = "mcp4725"
	PWM     Device = "pwm"
	HBridge Device = "h_bridge"

	// These stand for the table of the same name.
	OnCAN  Device = "can"
	OnVESC Device = "vesc"
	OnLive Device = "live"
)

// CAN is a SocketCAN interface.
type CAN struct {
	Interface string
	// Poll allows OBD-II requests, which Extended gives 29-bit IDs.
	Poll, Extended bool
}

// VESC is a motor controller on a serial port.
type VESC struct {
	Serial
	MaxCurrent, MaxBrakeCurrent float64 // A, at a throttle of 1 and of -1
}

// Live is the socket for other software on the vehicle.
type Live struct{ Socket string }

// hardwareSchema lists the tables that describe hardware, and their keys.
var hardwareSchema = map[string][]string{
	"position":     positions.keys("device"),
	"wheel":        wheels.keys("device"),
	"throttle":     throttles.keys("device"),
	"brake":        brakes.keys("device"),
	"arm":          arms.keys("device"),
	"can":          {"interface", "poll", "extended_ids"},
	"vesc":         {"port", "baud", "max_current_a", "max_brake_current_a"},
	"live":         {"socket"},
	"drive_output": driveOutputs.keys("device"),
	"brake_output": brakeOutputs.keys("device"),
	"safety":       {"safe_state", "heartbeat_pin", "parking_brake_pin"},
}

// readHardware returns nil if the file describes none.
func readHardware(doc *document, c *Config) *Hardware {
	tables := slices.DeleteFunc(slices.Sorted(maps.Keys(hardwareSchema)), func(t string) bool { return !doc.section(t).present() })
	if len(tables) == 0 {
		return nil
	}
	if c.Rig != nil {
		doc.section("rig").fail("", "[rig] stands in for the hardware; remove it, or remove [%s]", strings.Join(tables, "], ["))
	}
	w := &wiring{used: map[string]place{}}
	h := &Hardware{
		CAN: readCAN(doc.section("can")), VESC: w.vesc(doc.section("vesc")), Live: readLive(doc.section("live")),
		Position: w.position(doc.section("position"), c.Frame),
		Wheel:    w.wheel(doc.section("wheel")),
		Throttle: w.pedal(doc.section("throttle"), throttles),
		Brake:    w.pedal(doc.section("brake"), brakes),
		Arm:      w.arm(doc.section("arm")),

		DriveOutput: w.output(doc.section("drive_output"), driveOutputs),
		BrakeOutput: w.output(doc.section("brake_output"), brakeOutputs),
		Safety:      w.safety(doc.section("safety")),
	}
	for _, table := range tables {
		s := doc.section(table)
		if link := Device(s.text("device", "")); (link == OnCAN || link == OnVESC || link == OnLive) && !doc.section(string(link)).present() {
			s.fail("device", "device = %q needs a [%[1]s] table", link)
		}
	}
	for table, signal := range map[string]can.Signal{"wheel": h.Wheel.Signal, "throttle": h.Throttle.Signal} {
		// A second tester on the bus may do the asking, so it is enough to have thought of it.
		if s := doc.section(table); s.has("signal") && signal.OBD() && h.CAN != nil && !doc.section("can").has("poll") {
			doc.section("can").fail("", "a vehicle gives OBD-II signals only when asked; say poll = true, or poll = false if another device asks")
		}
	}
	if h.Position.Device == Track && h.Wheel.Device == "" {
		doc.section("position").fail("device", "a track is measured by the wheels, so it needs a [wheel] table")
	}
	if h.VESC != nil && h.VESC.MaxCurrent == 0 && (h.Throttle.Device == OnVESC || h.DriveOutput.Device == OnVESC) {
		doc.section("vesc").need("max_current_a", "to say what a full throttle is")
	}
	h.checkOutputs(doc, c)
	if c.Control.Mode == Drive {
		h.checkDrivable(doc, c)
	}
	return h
}

func (h *Hardware) checkDrivable(doc *document, c *Config) {
	need := func(present bool, what, why string) {
		if !present {
			doc.section("control").fail("mode", "to drive, the vehicle needs %s %s", what, why)
		}
	}
	need(h.DriveOutput.Device != "", "a [drive_output] table", "to say where the throttle goes")
	need(h.Arm.Device != "", "an [arm] table", "for its arming input")
	need(h.Wheel.Device != "", "a [wheel] table", "to measure its speed")
	need(c.Control.RoutePath != "" || h.Live != nil, "[control] route or a [live] table", "to give it a target")
	need(c.Control.RoutePath == "" || h.Position.Device != "" || c.Camera != nil, "a [position] table or a [camera] table", "to find it on its route")
	const coarsest = 0.1 // m; beyond it, a vehicle that sets off has lurched before it is seen to move
	if h.Wheel.Device == Encoder && max(h.Wheel.Metres, -h.Wheel.Metres) > coarsest {
		doc.section("wheel").fail("pulses_per_m", "to drive, an encoder needs at least %g pulses a metre", 1/coarsest)
	}
}

func readCAN(s section) *CAN {
	if !s.present() {
		return nil
	}
	return &CAN{Interface: s.text("interface", "can0"), Poll: s.flag("poll"), Extended: s.flag("extended_ids")}
}

func (w *wiring) vesc(s section) *VESC {
	if !s.present() {
		return nil
	}
	s.need("port", "to reach the VESC")
	const least, most = 0.1, 2000 // A
	current := s.number("max_current_a", 0, least, most)
	return &VESC{w.serial(s, 115200), current, s.number("max_brake_current_a", current, least, most)}
}

func readLive(s section) *Live {
	const longest = 107 // bytes: the kernel's sun_path
	if !s.present() {
		return nil
	}
	s.need("socket", "to listen on")
	path := s.path("socket", "")
	if len(path) > longest {
		s.fail("socket", "the socket's path is %d bytes long, and the kernel allows %d", len(path), longest)
	}
	return &Live{Socket: path}
}
