package config_test

import (
	"math"
	"os"
	"regexp"
	"testing"

	"roadforce/mechanisms/geo"
)

func table(name string) string { return `(?m)^\[` + name + `\].*\n(.+\n)*` }

func example(t *testing.T, name, pattern, replacement string) string {
	t.Helper()
	text, err := os.ReadFile("examples/" + name + ".toml")
	if err != nil || !regexp.MustCompile(pattern).Match(text) {
		t.Fatalf("%s has no %s: %v", name, pattern, err)
	}
	return regexp.MustCompile(pattern).ReplaceAllString(string(text), replacement)
}

func TestHardwareThatCouldNotBeDrivenSafelyIsRefused(t *testing.T) {
	for _, c := range [][4]string{
		{"golf-cart", table("arm"), "", "an [arm] table"},
		{"golf-cart", table("wheel"), "", "a [wheel] table"},
		{"golf-cart", table("position"), "", "a [position] table"},
		{"golf-cart", `route = .*`, "", "route or a [live] table"},
		{"golf-cart", table("safety"), "", "needs a [safety] table"},
		{"golf-cart", table("drive_output"), "", "needs a [drive_output] beside it"},
		{"golf-cart", table("brake_output"), "", "nothing can brake"},
		{"golf-cart", `heartbeat_pin.*`, "", "heartbeat_pin for the cut-off"},
		{"golf-cart", `parking_brake_pin.*`, "", "needs parking_brake_pin"},
		{"golf-cart", `"parking_brake"`, `"coast"`, `must be "parking_brake"`},
		{"golf-cart", `pulses_per_m.*`, "pulses_per_m = 4", "at least 10 pulses"},
		{"rc-car", `safe_state.*`, "", "needs safe_state"},
		{"rc-car", `esc = .*`, "", "nothing can brake"},
		{"rc-car", `"forward_brake"`, `"forward_brake_reverse"`, "can put this speed controller in reverse"},
		{"rc-car", `"forward_brake"`, `"forward_reverse"`, "can put this speed controller in reverse"},
		{"rc-car", `(?s)\[wheel\].*`, "[wheel]\ndevice='encoder'\npin='a'\npulses_per_m=99\n[drive_output]\ndevice='h_bridge'\nchannel=0\ndirection_pin='b'\n[safety]\nsafe_state='coast'\nheartbeat_pin='c'", "which way it rolls"},
		{"rc-car", `(?s)"forward_brake"(.*)"brake"`, `"forward_reverse"$1"coast"`, "but not hold it"},
		{"golf-cart", `(?s)dead_band = 0.05.*\[safety\]`, "esc='forward_reverse'\nfull_brake_v=0\n[safety]", "too slow to brake by reversing"},
		{"rc-car", `rate_hz = 100`, "rate_hz = 10", "the heartbeat needs at least 20"},
		{"rc-car", `full_brake_us = 1000`, "full_brake_us = 1900", "opposite sides"},
		{"rc-car", `full_brake_us = 1000`, "full_brake_us = 1500", "other than its neutral_us"},
		{"rc-car", `full_us = 2000`, "full_us = 2", "from 500 to 2500"},
		{"robot", `max_current_a.*`, "", "needs max_current_a"},
	} {
		_, err := load(t, example(t, c[0], c[1], c[2]))
		wantError(t, err, c[3])
	}
}

func TestMistakesInTheWiringAreNamed(t *testing.T) {
	for _, c := range [][4]string{
		{"golf-cart", `GPIO22`, "GPIO5", "pin GPIO5 is also used by [wheel], on line"},
		{"golf-cart", `"GPIO26"`, "26", `such as "GPIO17"`},
		{"golf-cart", `"GPIO26"`, `"26"`, `such as "GPIO17"`},
		{"golf-cart", `supply_v = 5`, "supply_v = 5\naddress = 0x48", "address 0x48 on I²C bus 1 is also used by [throttle]"},
		{"golf-cart", `supply_v = 5`, "supply_v = 5\naddress = 0xC0", "as i2cdetect shows it"},
		{"golf-cart", `supply_v = 5`, "supply_v = 3.3", "full_v is 4.2, and must be from 0 to 3.3"},
		{"golf-cart", table("brake"), "[brake]\ndevice='ads1115'\nchannel=0\nreleased_v=1\nfull_v=2\n", "channel 0 at address 0x48"},
		{"golf-cart", `released_v = 0.8`, "released_v = 4.2", "too near"},
		{"golf-cart", `baud = .*`, "", `needs baud for device = "nmea"`},
		{"golf-cart", `baud = .*`, "baud = 9600.5", "whole number"},
		{"golf-cart", `"nmea"`, `"ublox"`, `baud means nothing to the device "ublox"; remove it, or set device = "nmea"`},
		{"golf-cart", `"nmea"`, `"gps"`, `must be one of "can", "live", "nmea"`},
		{"golf-cart", `device = "nmea"`, "", "needs device"},
		{"golf-cart", `pin_b.*`, "reversed = true", "no direction to reverse"},
		{"golf-cart", `\[record\]`, "[rig]\nsocket='s'", "[rig] stands in for the hardware"},
		{"rc-car", table("frame"), "", "needs a [frame] table"},
		{"rc-car", `name = "lab-track"`, "name = 'a'\nlat = 1", "needs lon"},
		{"road-car", table("can"), "", `device = "can" needs a [can] table`},
		{"road-car", `poll = .*`, "", "poll = true"},
		{"road-car", `"obd_speed"`, `"obd_pedal"`, `must be one of "obd_speed", "j1939_speed"`},
		{"road-car", `released = .*`, "", "needs released"},
	} {
		_, err := load(t, example(t, c[0], c[1], c[2]))
		wantError(t, err, c[3])
	}
}

func TestTwoPedalsShareAConverter(t *testing.T) {
	mustLoad(t, example(t, "golf-cart", table("brake"), "[brake]\ndevice='ads1115'\nchannel=1\nreleased_v=4\nfull_v=1\n"))
}

func TestRoutesInAFrameAndOnATrack(t *testing.T) {
	framed := mustLoad(t, least+"[frame]\nname='yard'\nlat=48\nlon=9\nrotation_deg=90\n[control]\nroute='r.csv'", "r.csv", "X,Y\n0,0\n100,0\n100,-50\n")
	route, err := framed.Route()
	if err != nil {
		t.Fatal(err)
	}
	// x runs north, so -y runs east.
	if end := route.Path.At(150).LatLon(); math.Abs(route.Path.Length()-150) > 1e-3 || math.Abs(end.Lat-48.000899) > 1e-6 || math.Abs(end.Lon-9.000670) > 1e-6 {
		t.Errorf("%g m to %+v", route.Path.Length(), end)
	}
	if got, want := geo.NamedOrigin("lab-track"), (geo.LatLon{Lat: -39.483642578125, Lon: -117.72537231445312}); got != want {
		t.Errorf("stored maps would move to %#v", got)
	}

	track := example(t, "rc-car", "rc-car-route", "r")
	if route, err = mustLoad(t, track, "r.csv", "distance (m),speed\n2,1\n14,0\n15,3\n").Route(); err != nil {
		t.Fatal(err)
	}
	if n := len(route.Speed); !route.Path.Closed() || math.Abs(route.Path.Length()-24) > 1e-3 || route.Speed[0] != 1 || route.Speed[360] != 0 || route.Speed[n-1] != 1 {
		t.Errorf("%g m, closed %t, %v", route.Path.Length(), route.Path.Closed(), route.Speed)
	}
	for text, want := range map[string]string{
		"distance,speed\n0,1\n25,1\n": "r.csv:3: distances must rise", "distance,speed\n5,1\n4,1\n": "r.csv:3:", "x,y,speed\n1,,1\n": "both an x and a y",
	} {
		_, err := mustLoad(t, track, "r.csv", text).Route()
		wantError(t, err, want)
	}
	_, err = mustLoad(t, least+"[control]\nroute='r.csv'", "r.csv", "x,y,speed\n0,0,1\n1,1,1\n").Route()
	wantError(t, err, "with a [frame]")
}
