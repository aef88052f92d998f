package table

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Number returns a field of the current row as a finite number, or NaN if it is missing.
func (r *Reader) Number(column int) (float64, error) {
	text, err := r.Text(column)
	if len(text) == 0 {
		return math.NaN(), err
	}
	v, err := r.Parse(text)
	if err != nil {
		return 0, r.Errorf(r.line, "%.40q in column %s %w", text, r.Columns[column], err)
	}
	return v, nil
}

func isMissing(field []byte) bool {
	if len(field) > len("#N/A") {
		return false
	}
	switch string(field) {
	case "", "-", "--", "–", "—", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "-nan", "null", "NULL", "None":
		return true
	}
	return false
}

func isEmpty(row [][]byte) bool {
	return !slices.ContainsFunc(row, func(field []byte) bool { return !isMissing(field) })
}

// marks records which decimal marks the top of a file uses beyond doubt.
type marks struct{ point, comma bool }

var (
	commaGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	pointGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
	spaceGroups = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$`)
	// eitherWay is a number such as 1,234, whose mark may be decimal or may group thousands.
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	fraction  = regexp.MustCompile(`^[-+]?\d*[.,]\d+([eE][-+]?\d+)?$`)

	typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "'", " ", "’", " ")

	errNotNumber = errors.New("is not a number")
	errEitherWay = errors.New("may have a decimal comma or a thousands comma; write it with a decimal point, or with neither")
)

func (m *marks) observe(fields [][]byte) {
	for _, field := range fields {
		seen := &m.point
		if bytes.IndexByte(field, ',') >= 0 {
			seen = &m.comma
		}
		*seen = *seen || fraction.Match(field) && !eitherWay.Match(field)
	}
}

// Parse reads text as a finite number, spelt as this file spells them. Its error
// completes a sentence that starts with the text.
func (r *Reader) Parse(text []byte) (float64, error) {
	plain := text
	if r.marks.comma && !r.marks.point {
		if bytes.IndexByte(text, '.') >= 0 {
			return r.marks.parseDressed(string(text))
		}
		if comma := bytes.IndexByte(text, ','); comma >= 0 {
			plain = append(make([]byte, 0, 32), text...)
			plain[comma] = '.'
		}
	}
	if v, ok := parseShort(plain); ok {
		return v, nil
	}
	if v, err := parsePlain(string(plain)); err == nil {
		return v, nil
	}
	return r.marks.parseDressed(string(text))
}

// parseDressed is the slow path, for numbers that were formatted to be looked at.
func (m marks) parseDressed(s string) (float64, error) {
	s = typography.Replace(s)
	doubt := eitherWay.MatchString(s)
	switch {
	case doubt && m == marks{} && strings.Contains(s, ","):
		return 0, errEitherWay
	case commaGroups.MatchString(s) && (!doubt || m == marks{point: true}):
		s = strings.ReplaceAll(s, ",", "")
	case pointGroups.MatchString(s) && (strings.Contains(s, ",") || m == marks{comma: true}):
		s = strings.ReplaceAll(s, ".", "")
	case spaceGroups.MatchString(s):
		s = strings.ReplaceAll(s, " ", "")
	}
	return parsePlain(strings.Replace(s, ",", ".", 1))
}

// parseShort reads nearly every number in a log, and sooner than strconv does. Up to 15 digits
// and their power of ten are both exact, so their quotient is the very value that strconv gives.
func parseShort(text []byte) (v float64, ok bool) {
	text, negative := bytes.CutPrefix(text, []byte{'-'})
	digits, point := int64(0), -1
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = 10*digits + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	if v = float64(digits); point >= 0 {
		v /= math.Pow10(len(text) - 1 - point)
	}
	if negative {
		v = -v
	}
	return v, len(text) <= 15 && len(text) > min(point+1, 1)
}

func parsePlain(s string) (float64, error) {
	v, err := strconv.ParseFloat(s, 64)
	if err != nil || math.IsInf(v, 0) || math.IsNaN(v) {
		return 0, errNotNumber
	}
	return v, nil
}
