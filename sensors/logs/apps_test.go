package logs_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Each is one made-up drive, laid out as an app lays its logs out.
func TestTheLayoutsOfPhoneApps(t *testing.T) {
	const want = "t,lat,lon,speed,throttle\n10,48,9,10,0.2\n11,48.00009,9,10,0.3\n"
	for name, c := range map[string]struct{ text, note string }{
		"a row of sources": {`Session title,"Monday"

timestamp,latitude,longitude,speed,speed,throttle_pos,elapsed_time
unix time,deg,deg,m/s,m/s,%,s
,100: gps,100: gps,200: obd,100: gps,200: obd,
10,48,9,77,10,20,0
11,48.00009,9,77,10,30,1
`, `from column "speed" from "100: gps", not "speed" from "200: obd"; --column speed=4`},
		"tags, two units and a brake that is none": {`# RaceRender Data
"Time","Latitude","Longitude","Speed (Km/h)","Speed (MPH)","Brake (calculated)","Throttle Position (%) *OBD"
10,48,9,36,22.37,1,20
# Lap 1
11,48.00009,9,36,22.37,1,30
`, `column "Brake (calculated)" is not read as the brake`},
		"an empty first choice": {`Time, Longitude, Latitude,GPS Speed (Meters/second),Speed (OBD)(km/h),Throttle Position(Manifold)(%)
10,9,48,10,-,20
Time, Longitude, Latitude,GPS Speed (Meters/second),Speed (OBD)(km/h),Throttle Position(Manifold)(%)
11,9,48.00009,10,-,30
`, `column "Speed (OBD)(km/h)" is empty`},
		"one signal a row": {`"SECONDS";"PID";"VALUE";"UNITS";"LATITUDE";"LONGTITUDE"
"10";"Vehicle speed";"36";"km/h";"48";"9"
"10";"Fuel system";"closed loop";"";"48";"9"
"10";"Absolute pedal position D";"20";"%";"48";"9"
"10,5";"Fuel used";"0,1";"l";"";""
"11";"Absolute pedal position D";"30";"%";"48,00009";"9"
"11";"Vehicle speed";"36";"km/h";"48,00009";"9"
`, ""},
		"positions as signals": {"time,signal,value\n10,lat,48\n10,lon,9\n10,speed_mps,10\n10,throttle,0.2\n11,throttle,0.3\n11,lat,48.00009\n11,lon,9\n11,speed_mps,10\n", ""},
	} {
		t.Run(name, func(t *testing.T) {
			l := open(t, c.text, "")
			if diff := cmp.Diff(want, printed(t, l)); diff != "" || !strings.Contains(notes(l), c.note) {
				t.Errorf("%s\n%s", diff, notes(l))
			}
		})
	}
}
