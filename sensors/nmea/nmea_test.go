package nmea_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"roadforce/rig/allocs"
	"roadforce/sensors"
	"roadforce/sensors/nmea"
	"roadforce/sensors/nmea/nmeatest"
)

func decode(chunks ...string) (fixes []nmea.Fix, damaged int) {
	var d nmea.Decoder
	for _, chunk := range chunks {
		for fix, rest, ok := d.Decode([]byte(chunk)); ok; fix, rest, ok = d.Decode(rest) {
			fixes = append(fixes, fix)
		}
	}
	if fix, ok := d.Flush(); ok {
		fixes = append(fixes, fix)
	}
	return fixes, d.Damaged
}

const (
	rmc   = "GNRMC,120000.50,A,4830.0000,N,00915.0000,W,36.0,92.4,010425,,,A"
	gga   = "GPGGA,120000.50,4830.0000,N,00915.0000,W,1,08,1.5,545.4,M,46.9,M,,"
	noon  = 12*3600 + 0.5
	april = 1743465600 // 2025-04-01
)

var near = cmpopts.EquateApprox(0, 1e-6)

func TestOneEpoch(t *testing.T) {
	with := func(body, old, replacement string) string { return strings.Replace(body, old, replacement, 1) }
	// Below 0 is unknown.
	fix := func(time, speed, course, accuracy float64) []nmea.Fix {
		value := func(v float64) sensors.Value { return sensors.Value{V: max(v, 0), Known: v >= 0} }
		return []nmea.Fix{{Dated: time > april, Fix: sensors.Fix{
			Time: time, Lat: 48.5, Lon: -9.25, Speed: value(speed), Course: value(course), Accuracy: value(accuracy),
		}}}
	}
	for name, c := range map[string]struct {
		text    string
		want    []nmea.Fix
		damaged int
	}{
		"RMC":               {nmeatest.Sentences(rmc), fix(april+noon, 18.52, 92.4, -1), 0},
		"RMC and GGA":       {nmeatest.Sentences(gga, rmc), fix(april+noon, 18.52, 92.4, 3), 0},
		"RMC and GSA":       {nmeatest.Sentences(rmc, "GNGSA,A,3,04,05,,,,,,,,,,,2.5,1.3,2.1"), fix(april+noon, 18.52, 92.4, 2.6), 0},
		"GST beats HDOP":    {nmeatest.Sentences(gga, "GPGST,120000.50,9,,,,0.1,0.7,4"), fix(noon, -1, -1, 0.5), 0},
		"differential":      {nmeatest.Sentences(with(gga, "W,1", "W,2")), fix(noon, -1, -1, 1.5), 0},
		"float RTK":         {nmeatest.Sentences(with(gga, "W,1", "W,5")), fix(noon, -1, -1, 0.45), 0},
		"fixed RTK":         {nmeatest.Sentences(with(gga, "W,1", "W,4"), rmc), fix(april+noon, 18.52, 92.4, 0.03), 0},
		"VTG and ZDA":       {nmeatest.Sentences(gga, "BDVTG,10.5,T,,M,,N,36,K,A", "GAZDA,120000.50,01,04,2025,,"), fix(april+noon, 10, 10.5, 3), 0},
		"a stray VTG":       {nmeatest.Sentences(rmc, "GPVTG,10.5,T,,M,1,N,1.9,K,A"), fix(april+noon, 18.52, 92.4, -1), 0},
		"GLL":               {nmeatest.Sentences("GLGLL,4830.0000,N,00915.0000,W,120000.50,A"), fix(noon, -1, -1, -1), 0},
		"GNS":               {nmeatest.Sentences("GNGNS,120000.50,4830.0,N,00915.0,W,NDA,9,2,1,1,,", "GPGNS,120000.50,,,,,,5,,,,1,2"), fix(noon, -1, -1, 2), 0},
		"no such date":      {nmeatest.Sentences(with(rmc, "010425", "310425")), fix(noon, 18.52, 92.4, -1), 0},
		"a restart follows": {nmeatest.Sentences(gga, "GPGGA,,,,,,0,00,,,,,,,"), fix(noon, -1, -1, 3), 0},
		"no line ends":      {"$GPGSV,1" + strings.TrimSpace(nmeatest.Sentences(gga)), fix(noon, -1, -1, 3), 1},
		"void":              {nmeatest.Sentences(gga, with(rmc, ",A,", ",V,")), nil, 0},
		"dead reckoning":    {nmeatest.Sentences(with(gga, "W,1", "W,6")), nil, 0},
		"estimated":         {nmeatest.Sentences(with(rmc, ",,,A", ",,,E")), nil, 0},
		"a maker's own":     {nmeatest.Sentences(with(rmc, "GNRMC", "PGRMC")), nil, 0},
		"wrong checksum":    {with(nmeatest.Sentences(rmc), "4830", "4831"), nil, 1},
		"no checksum":       {"$" + rmc + "\r\n", nil, 1},
		"too few fields":    {nmeatest.Sentences("GPRMC,120000,A,4830.0,N,00915.0,W"), nil, 1},
		"off the globe":     {nmeatest.Sentences(with(rmc, "4830", "9130")), nil, 1},
		"70 minutes":        {nmeatest.Sentences(with(rmc, "4830", "4870")), nil, 1},
		"no hemisphere":     {nmeatest.Sentences(with(rmc, ",N,", ",,")), nil, 1},
		"not a number":      {nmeatest.Sentences(with(rmc, "36.0", "NaN")), nil, 1},
		"a leap second":     {nmeatest.Sentences(with(rmc, "120000", "235960")), nil, 1},
		"too long":          {nmeatest.Sentences(rmc + strings.Repeat(",", nmea.MaxSentence)), nil, 1},
	} {
		got, damaged := decode(c.text)
		if diff := cmp.Diff(c.want, got, near); diff != "" || damaged != c.damaged {
			t.Errorf("%s: %d damaged\n%s", name, damaged, diff)
		}
	}
}

func TestTheDateIsCarriedPastMidnightAndALostFix(t *testing.T) {
	fixes, _ := decode(nmeatest.Sentences(
		strings.Replace(rmc, "120000.50", "235959", 1),
		"GPRMC,000000,V,,,,,,,060180,,,N",
		strings.Replace(gga, "120000.50", "000001", 1),
	))
	if len(fixes) != 2 || fixes[0].Time != april+86399 || fixes[1].Time != april+86401 || fixes[1].Speed.Known {
		t.Errorf("%+v", fixes)
	}
}

func TestAFlushedEpochGivesNoSecondFix(t *testing.T) {
	var d nmea.Decoder
	d.Decode([]byte(nmeatest.Sentences(rmc)))
	_, first := d.Flush()
	d.Decode([]byte(nmeatest.Sentences(gga)))
	if _, second := d.Flush(); !first || second {
		t.Errorf("first %t, second %t", first, second)
	}
}

func TestFixesSurviveNoiseAndAnySplit(t *testing.T) {
	angle := func(thousandths int, plus, minus string) string {
		if thousandths < 0 {
			thousandths, plus = -thousandths, minus
		}
		return fmt.Sprintf("%02d%06.3f,%s", thousandths/60_000, float64(thousandths%60_000)/1000, plus)
	}
	rapid.Check(t, func(t *rapid.T) {
		var text string
		var want []nmea.Fix
		for second := range rapid.IntRange(1, 8).Draw(t, "epochs") {
			lat, lon := rapid.IntRange(-90*60_000, 90*60_000).Draw(t, "lat"), rapid.IntRange(-180*60_000, 180*60_000).Draw(t, "lon")
			text += string(rapid.SliceOf(rapid.Byte()).Draw(t, "noise"))
			text += nmeatest.Sentences(fmt.Sprintf("%sRMC,0000%02d,A,%s,%s,,,010425,,", rapid.StringMatching("[A-OQ-Z][A-Z]").Draw(t, "talker"), second, angle(lat, "N", "S"), angle(lon, "E", "W")))
			want = append(want, nmea.Fix{Dated: true, Fix: sensors.Fix{Time: april + float64(second), Lat: float64(lat) / 60_000, Lon: float64(lon) / 60_000}})
		}
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		got, _ := decode(text[:cut], text[cut:])
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-10)); diff != "" {
			t.Fatal(diff)
		}
	})
}

// FuzzDecoder also signs each line, since mutation alone hardly gets past a checksum.
func FuzzDecoder(f *testing.F) {
	f.Add(nmeatest.Sentences(rmc, gga))
	f.Add(strings.Join([]string{
		rmc, gga, "GPVTG,1,T,,M,2,N,3,K,A", "GPGST,120001,9,,,,1,7,4", "GPZDA,120001,01,04,2025,,",
		"GPGLL,4830.0,N,00915.0,W,120001,A", "GNGNS,120002,4830.0,N,00915.0,W,RF,9,2,1,1,,", "GNGSA,A,3,,,,,,,,,,,,,2,1,2",
	}, "\n"))
	f.Fuzz(func(t *testing.T, text string) {
		text += nmeatest.Sentences(strings.Split(text, "\n")...)
		fixes, _ := decode(text)
		for _, fix := range fixes {
			sum := fix.Time + fix.Speed.V + fix.Accuracy.V
			if !(math.Abs(fix.Lat) <= 90 && math.Abs(fix.Lon) <= 180 && fix.Course.V <= 360 && sum < math.Inf(1)) ||
				min(fix.Time, fix.Speed.V, fix.Course.V) < 0 || fix.Accuracy.Known && fix.Accuracy.V <= 0 {
				t.Errorf("%+v", fix)
			}
		}
		if split, _ := decode(text[:len(text)/2], text[len(text)/2:]); !slices.Equal(split, fixes) {
			t.Errorf("whole %+v, split %+v", fixes, split)
		}
	})
}

var twoEpochs = []byte(nmeatest.Sentences(rmc, gga, strings.Replace(rmc, ".50", ".60", 1), strings.Replace(gga, ".50", ".60", 1)))

func drain(d *nmea.Decoder) {
	for rest := twoEpochs; len(rest) > 0; {
		_, rest, _ = d.Decode(rest)
	}
}

func TestDecodingAllocatesNothing(t *testing.T) {
	var d nmea.Decoder
	if sites := allocs.Sites(func() { drain(&d) }); sites != nil {
		t.Errorf("allocations: %q", sites)
	}
}

func BenchmarkDecode(b *testing.B) {
	var d nmea.Decoder
	b.SetBytes(int64(len(twoEpochs)))
	for b.Loop() {
		drain(&d)
	}
}
