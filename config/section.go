package config

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"roadforce/mechanisms/vehicle"
)

// section reads the values of one table. Each getter returns its fallback if the key is
// absent, and records a fault in the document if the value is impossible.
type section struct {
	doc    *document
	table  string
	values map[string]any
}

func (d *document) section(table string) section {
	values, isTable := d.tables[table].(map[string]any)
	if isTable && values == nil {
		values = map[string]any{}
	}
	return section{d, table, values}
}

// item is a section whose only value is one from a list, for the getters to check.
func (s section) item(key string, value any) section {
	return section{s.doc, s.table, map[string]any{key: value}}
}

func (s section) present() bool { return s.values != nil }

func (s section) has(key string) bool { return s.values[key] != nil }

// fail records a fault at the line of a key, or of the table if the key is absent.
func (s section) fail(key, format string, args ...any) {
	if s.doc.err == nil {
		s.doc.err = fmt.Errorf("%s:%d: %w", s.doc.path, s.doc.lines.of(s.table, key), fmt.Errorf(format, args...))
	}
}

func (s section) need(key, why string) {
	if !s.has(key) {
		s.fail(key, "[%s] needs %s %s", s.table, key, why)
	}
}

func typed[T any](s section, key string, fallback T, kind string) T {
	if v, ok := s.values[key].(T); ok {
		return v
	}
	if s.has(key) {
		s.fail(key, "%s must be %s", key, kind)
	}
	return fallback
}

func (s section) flag(key string) bool { return typed(s, key, false, "true or false, without quotes") }

func (s section) number(key string, fallback, low, high float64) float64 {
	whole, isWhole := s.values[key].(int64)
	v := float64(whole)
	if !isWhole {
		v = typed(s, key, fallback, "a number, without quotes or a unit")
	}
	if s.has(key) && !(low <= v && v <= high) {
		s.fail(key, "%s is %g, and must be from %.6g to %.6g", key, v, low, high)
	}
	return v
}

func (s section) whole(key string, fallback, low, high int) int {
	v := s.number(key, float64(fallback), float64(low), float64(high))
	if v != math.Trunc(v) {
		s.fail(key, "%s is %g, and must be a whole number", key, v)
	}
	return int(v)
}

func (s section) text(key, fallback string) string {
	v := typed(s, key, fallback, "text in quotes")
	if s.has(key) && strings.TrimSpace(v) == "" {
		s.fail(key, "%s is empty", key)
	}
	return v
}

func (s section) choice(key, fallback string, choices ...string) string {
	v := s.text(key, fallback)
	if s.has(key) && !slices.Contains(choices, v) {
		s.fail(key, `%s is %.40q, and must be one of "%s"`, key, v, strings.Join(choices, `", "`))
		return fallback
	}
	return v
}

func (s section) name(key, fallback string) string {
	v := s.text(key, fallback)
	if !vehicle.ValidName(v) {
		s.fail(key, "%s is %.80q, and must be 1 to 64 ASCII letters, digits, _ and -", key, v)
	}
	return v
}

func (s section) names(key string) (names []string) {
	for _, item := range typed[[]any](s, key, nil, `a list of ids, as ["van"]`) {
		name, _ := item.(string)
		if names = append(names, name); !vehicle.ValidName(name) {
			s.fail(key, "%s holds %.80q, which is no vehicle's id in quotes", key, fmt.Sprint(item))
		}
	}
	return names
}

// path starts a relative path at the file's folder.
func (s section) path(key, fallback string) string {
	v := s.text(key, fallback)
	if strings.HasPrefix(v, "~") {
		s.fail(key, "%s starts with ~, which only a shell expands; write the full path", key)
	}
	if v == "" || filepath.IsAbs(v) {
		return v
	}
	return filepath.Join(filepath.Dir(s.doc.path), v)
}
