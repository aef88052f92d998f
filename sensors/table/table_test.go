package table_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"roadforce/sensors/table"
)

var (
	speed      = table.Quantity{Names: []string{"speed", "speedobd"}, Units: table.SpeedUnits}
	quantities = []table.Quantity{table.Latitude, table.Longitude, speed}
	format     = table.Format{MaxBytes: 4 << 20, Known: func(columns []table.Column) (n int) {
		for _, q := range quantities {
			found, _ := q.Find(columns)
			n += len(found)
		}
		return n
	}}
)

// read saves text in dir as f.csv, and returns its lat, lon and speed.
func read(dir, text string) (rows [][3]float64, err error) {
	path := filepath.Join(dir, "f.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		return nil, err
	}
	r, err := table.Open(path, format)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var columns []int
	for _, q := range quantities {
		found, _ := q.Find(r.Columns)
		if found == nil {
			return nil, fmt.Errorf("no %s among %s", q.Names[0], table.Titles(r.Columns))
		}
		columns = append(columns, found[0])
	}
	for r.Next() {
		var row [3]float64
		for i, column := range columns {
			if row[i], err = r.Number(column); err != nil {
				return nil, err
			}
		}
		rows = append(rows, row)
	}
	return rows, r.Err()
}

func TestEverySpellingReadsAlike(t *testing.T) {
	const header, first, second = "lat,lon,speed\n", "48.5,-9.25,1234.5\n", "48.75,9,\n"
	const clean = header + first + second
	want := [][3]float64{{48.5, -9.25, 1234.5}, {48.75, 9, math.NaN()}}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))

	for name, text := range map[string]string{
		"clean":               clean,
		"BOM":                 "\ufeff" + clean,
		"UTF-16":              utf16,
		"CRLF":                replace("\n", "\r\n"),
		"CR":                  replace("\n", "\r"),
		"no last line end":    strings.TrimSpace(clean),
		"pipes":               replace(",", " | "),
		"decimal commas":      "sep=;\n" + replace(",", ";", ".", ","),
		"trailing separators": replace("\n", ",,\n"),
		"empty rows":          "\n" + header + "-,-,-\n" + first + "  \n,,\n" + second + ",,,,\n",
		"comments":            "# lat,lon,speed, by GPS\n" + header + first + "# a \"lap\n" + second,
		"commented header":    "# made by a script\n# " + clean,
		"Markdown":            "```csv\n" + clean + "```\n",
		"titles":              "Speed\nOn 17\" wheels, dry, warm, calm\nFormat,3\n\n" + clean,
		"joined files":        header + "deg,°,m/s\n" + first + "\ufeff" + header + "deg,°,m/s\n" + second,
		"names":               " Latitude (°) ,LNG,Speed [m/s]\n" + first + second,
		"Latin-1":             "lat (\xb0),lon (\xb0),speed\n" + first + second,
		"order":               "speed,x,lon,lat\n1234.5,a,-9.25,48.5\nNA,b,9,48.75\n",
		"quotes":              `"lat", "lon" ,"speed"` + "\n" + `"48,5", "-9,25" ,"1234,5"` + "\n" + `"48,75","9",""`,
		"notes":               "note,lat,lon,speed,more\n\"a, \"\"b\"\"\nc\",48.5,-9.25,1234.5\n,48.75,9,#N/A,d\n",
		"thousands commas":    replace("1234.5", `"1,234.5"`),
		"thousands points":    replace("1234.5", "1.234,5", ",", ";", ".", ","),
		"typography":          replace("1234.5", "1\u00a0234.5", "-", "−"),
		"exponents":           replace("1234.5", "+1.2345E+03"),
	} {
		got, err := read(t.TempDir(), text)
		if diff := cmp.Diff(want, got, cmpopts.EquateNaNs()); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestATableOfWordsYieldsEveryRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.csv")
	if err := os.WriteFile(path, []byte("note,speed\na,mph\nb,NA\n\n,\n# remark\n-\nnote,speed\nc,1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for units, want := range map[bool][]int{false: {2, 3, 5, 7, 9}, true: {3, 5, 7, 9}} {
		words := format
		words.IsUnits = func(columns []table.Column) bool { return units && columns[1].Below == "mph" }
		r, err := table.Open(path, words)
		if err != nil {
			t.Fatal(err)
		}
		var lines []int
		for r.Next() {
			lines = append(lines, r.Line())
			if _, err := r.Text(1); err != nil {
				t.Error(err)
			}
		}
		if r.Close(); r.Err() != nil || !cmp.Equal(lines, want) || (r.Columns[1].Below != "") != units {
			t.Errorf("with units %t: lines %v under %#v: %v", units, lines, r.Columns, r.Err())
		}
	}
}

func TestOtherNumbersSettleADoubtfulMark(t *testing.T) {
	for row, want := range map[string]float64{
		"48.5;9;1.234": 1.234,
		"48.5;9;1,234": 1234,
		"48,5;9;1.234": 1234,
		"48,5;9;1,234": 1.234,
		"48;9;1.234":   1.234,
		"48;9;0,234":   0.234,
	} {
		if got, err := read(t.TempDir(), "lat;lon;speed\n"+row); err != nil || got[0][2] != want {
			t.Errorf("%s: got %v, %v; want %g", row, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const head = "# a comment\r\nlat,lon,speed\r\n\r\n1,2,3\r\n"
	for want, text := range map[string]string{
		`f.csv:1: the file is empty`:                           "\n\n",
		`f.csv:1: this is not text`:                            "PK\x03\x04\x14\x00",
		`f.csv:5: "fast" in column "speed" is not a number`:    head + "1,2,fast\n",
		`f.csv:5: "inf" in column "lon" is not a number`:       head + "1,inf,3\n",
		`f.csv:5: "1e999" in column "lon" is not a number`:     head + "1,1e999,3\n",
		`f.csv:5: "#DIV/0!" in column "lat" is not a number`:   head + "#DIV/0!,2,3\n",
		`f.csv:5: "1,234" in column "speed" may have a decima`: head + "1,2,\"1,234\"\n",
		`f.csv:5: 4 fields under a header of 3`:                head + "1,2,3,5\n",
		`f.csv:5: the row has 2 fields`:                        head + "1,2\n",
		`f.csv:5: a quote is never closed`:                     head + "1,\"2,3\n1,2,3\n",
		`f.csv:5: text follows a closing quote`:                head + "1,\"2\"5,3\n",
		`f.csv:5: more than 4096 columns`:                      head + strings.Repeat("1,", 5000),
		`f.csv:5: the line is longer than 1 MiB`:               head + strings.Repeat("1", 2<<20),
		`f.csv:305: the line is longer than 1 MiB`:             head + strings.Repeat("1,2,3\n", 300) + strings.Repeat("1", 2<<20),
		`and the limit is 4 MiB`:                               strings.Repeat("1", 5<<20),
	} {
		if _, err := read(t.TempDir(), text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %s", err, want)
		}
	}
	if _, err := table.Open(t.TempDir(), format); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("a folder gave %v", err)
	}
}

func TestLineNumbersSurviveEveryBufferBoundary(t *testing.T) {
	// Rows of 7 bytes put a CR at the end of one buffer or another.
	const rows = 100_000
	_, err := read(t.TempDir(), "lat,lon,speed\r\n"+strings.Repeat("1,2,3\r\n", rows)+"1,2,x\r\n")
	if want := fmt.Sprintf("f.csv:%d:", rows+2); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestUnitsInHeadings(t *testing.T) {
	for column, want := range map[table.Column]string{
		{Title: "speed"}:                  "",
		{Title: "Speed (OBD)"}:            "",
		{Title: "speed_m_s"}:              "m/s",
		{Title: "speedKmh"}:               "km/h",
		{Title: "Speed (OBD)(km/h)"}:      "km/h",
		{Title: "SPEED [MPH]"}:            "mph",
		{Title: "speed", Below: "(knot)"}: "knots",
	} {
		found, _ := speed.Find([]table.Column{{Title: "wind_speed"}, column})
		if unit, err := speed.UnitOf(column); err != nil || unit.Symbol != want || !cmp.Equal(found, []int{1}) {
			t.Errorf("%v: found %v in %q, %v; want %q", column, found, unit.Symbol, err, want)
		}
	}
	if _, err := speed.UnitOf(table.Column{Title: "speed (ft/s)"}); err == nil {
		t.Error("an unknown unit passed for none")
	}
	if found, tie := table.Latitude.Find([]table.Column{{Title: "Lat (g)"}, {Title: "Latitude"}}); found[0] != 1 || tie {
		t.Errorf("lateral acceleration passed for latitude: %v", found)
	}
}

func TestNumbersSurviveAnyLayout(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, from ...string) string { return rapid.SampledFrom(from).Draw(t, label) }
		separator, end, mark := pick("separator", ",", ";", "\t", "|"), pick("end", "\n", "\r\n", "\r"), pick("mark", ".", ",")
		quote, space := pick("quote", "", `"`), pick("space", "", " ")
		if mark == separator {
			quote = `"`
		}
		line := func(fields ...string) string {
			return quote + strings.Join(fields, quote+space+separator+space+quote) + quote + end
		}
		text, want := line("lat", "lon", "speed"), [][3]float64{}
		for _, v := range append([]float64{0.5}, rapid.SliceOfN(rapid.Float64Range(-1e6, 1e6), 0, 10).Draw(t, "values")...) {
			s := strings.Replace(strconv.FormatFloat(v, 'g', -1, 64), ".", mark, 1)
			text, want = text+line(s, "1", s)+pick("filler", "", end, "# x"+end), append(want, [3]float64{v, 1, v})
		}
		if got, err := read(dir, text); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%q gave %v, %v", text, got, err)
		}
	})
}

func TestAnyTextIsReadOrRefused(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		text := "lat,lon,speed\n" + rapid.StringOf(rapid.RuneFrom([]rune("01.,;\"#-e \r\n"))).Draw(t, "text")
		if _, err := read(dir, text); err != nil && !strings.Contains(err.Error(), "f.csv:") {
			t.Fatalf("%v does not name the file", err)
		}
	})
}
