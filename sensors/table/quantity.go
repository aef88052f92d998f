package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Quantity is something that a column may hold, and the ways in which headers spell it.
// Spellings are in lower case, with no spaces or punctuation: gpsspeed also stands for
// "GPS Speed" and gps_speed.
type Quantity struct {
	// Names lists the likeliest first.
	Names []string
	// Units lists the SI unit first.
	Units []Unit
	// Remarks may stand where a unit does, and state none.
	Remarks []string
}

// Unit is a unit of measurement. The zero Unit is one that nobody stated.
type Unit struct {
	Symbol    string
	Scale     float64 // to SI
	Spellings []string
}

var degrees = []Unit{{"deg", 1, []string{"deg", "degree", "degrees", "dd", "decimaldegrees", "wgs84", "degn", "dege", "n", "e"}}}

// The quantities that logs and routes share.
var (
	Latitude  = Quantity{Units: degrees, Names: []string{"lat", "latitude", "gpslat", "gpslatitude", "positionlat"}}
	Longitude = Quantity{Units: degrees, Names: []string{
		"lon", "longitude", "lng", "long", "gpslon", "gpslongitude", "gpslng", "gpslong", "longtitude", "positionlon", "positionlong",
	}}

	// SpeedUnits are exact, by the definitions of the mile and the nautical mile.
	SpeedUnits = []Unit{
		{"m/s", 1, []string{"ms", "mps", "msec", "meterssecond", "metressecond", "meterspersecond", "metrespersecond"}},
		{"km/h", 1 / 3.6, []string{"kmh", "kph", "kmph", "kmhr"}},
		{"mph", 0.44704, []string{"mph", "mih"}},
		{"knots", 1852.0 / 3600, []string{"knots", "knot", "kn", "kt", "kts"}},
	}
)

// Unit returns the unit that text spells.
func (q Quantity) Unit(text string) (Unit, error) {
	if u, ok := q.unit(words(text)); ok {
		return u, nil
	}
	symbols := make([]string, len(q.Units))
	for i, u := range q.Units {
		symbols[i] = u.Symbol
	}
	return Unit{}, fmt.Errorf("the unit %.30q is not one of %s", text, strings.Join(symbols, ", "))
}

func (q Quantity) unit(words []string) (Unit, bool) {
	spelling := strings.Join(words, "")
	for _, u := range q.Units {
		if slices.Contains(u.Spellings, spelling) {
			return u, true
		}
	}
	return Unit{}, false
}

var (
	bracketed = regexp.MustCompile(`^(.+)[(\[（](.*)[)\]）]$`)
	// sourceTag follows the unit in a title such as "Throttle Position (%) *OBD".
	sourceTag = regexp.MustCompile(`\s+\*\w+$`)
)

// read parts a heading into a name and a unit. It fails if the unit is stated but unknown.
func (q Quantity) read(c Column) (name string, unit Unit, err error) {
	c.Title = sourceTag.ReplaceAllString(c.Title, "")
	title := words(c.Title)
	name, stated := strings.Join(title, ""), c.Below
	for i := range title {
		if u, ok := q.unit(title[i:]); ok {
			if !slices.Contains(q.Names, name) { // as engine_rpm is, unit and all
				name = strings.Join(title[:i], "")
			}
			return name, u, nil
		}
	}
	// Brackets may also hold part of a name, as in "Speed (OBD)".
	if m := bracketed.FindStringSubmatch(c.Title); m != nil && !slices.Contains(q.Names, name) {
		name, stated = Key(m[1]), cmp.Or(stated, m[2])
	}
	if Key(stated) != "" && !slices.Contains(q.Remarks, Key(stated)) {
		unit, err = q.Unit(stated)
	}
	return name, unit, err
}

// UnitOf returns the unit that a column's heading states, if it states one.
func (q Quantity) UnitOf(c Column) (Unit, error) {
	_, unit, err := q.read(c)
	return unit, err
}

// Find returns the indices of the columns whose names spell the quantity, the likeliest
// first, and whether the first two are equally likely.
func (q Quantity) Find(columns []Column) (found []int, tie bool) {
	ranks := map[int]int{}
	for i, c := range columns {
		if c.Title == "" || strings.IndexByte("+-.0123456789", c.Title[0]) >= 0 {
			continue
		}
		name, _, err := q.read(c)
		if rank := slices.Index(q.Names, name); rank >= 0 {
			if err != nil {
				rank += len(q.Names) // "Lat (g)" is not the latitude, if anything else is
			}
			found, ranks[i] = append(found, i), rank
		}
	}
	// Apps draw straight lines through an adapter's dropouts, so of two equal names the receiver's comes first.
	order := func(i int) string {
		unit, _ := q.UnitOf(columns[i])
		source := Key(columns[i].Source)
		return fmt.Sprint(!strings.Contains(source, "gps"), source, slices.IndexFunc(q.Units, func(u Unit) bool { return u.Symbol == unit.Symbol }))
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Or(ranks[a]-ranks[b], cmp.Compare(order(a), order(b))) })
	return found, len(found) > 1 && ranks[found[0]] == ranks[found[1]]
}

// Distinct tells whether the headings of two columns for the quantity state different units or sources.
// Those are one measurement twice, and not a mistake.
func (q Quantity) Distinct(a, b Column) bool {
	unitA, _ := q.UnitOf(a)
	unitB, _ := q.UnitOf(b)
	return unitA.Scale != unitB.Scale && unitA.Scale*unitB.Scale != 0 || a.Source != b.Source || sourceTag.FindString(a.Title) != sourceTag.FindString(b.Title)
}

// Key returns a title in the form in which a Quantity spells it.
func Key(title string) string { return strings.Join(words(title), "") }

var symbols = strings.NewReplacer("%", " pct ", "°", " deg ", "µ", "u", "μ", "u")

// words cuts a title at punctuation and at the humps of camel case, and lowers its case.
func words(title string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range symbols.Replace(title) {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
