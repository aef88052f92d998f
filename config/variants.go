package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// variants lists, for each value of a key such as engine or device, the other keys that it needs
// and those that it may also have. Each list is separated by spaces.
type variants map[string]struct{ needs, takes string }

func (v variants) names() []string { return slices.Sorted(maps.Keys(v)) }

func (v variants) uses(name, key string) bool {
	return slices.Contains(strings.Fields(v[name].needs+" "+v[name].takes), key)
}

// keys returns those of all the variants, after some that they share.
func (v variants) keys(shared ...string) []string {
	var keys []string
	for _, variant := range v {
		keys = append(keys, strings.Fields(variant.needs+" "+variant.takes)...)
	}
	slices.Sort(keys)
	return append(shared, slices.Compact(keys)...)
}

// refuseOthers refuses a key that the chosen variant would silently ignore.
func (v variants) refuseOthers(s section, chooser, chosen string) {
	for _, key := range v.keys() {
		if s.has(key) && !v.uses(chosen, key) {
			// A power meter only tolerates the keys of the engines, so it is no remedy.
			owners := slices.DeleteFunc(v.names(), func(other string) bool { return other == "measured_power" || !v.uses(other, key) })
			s.fail(key, `%s means nothing to the %s %q; remove it, or set %[2]s = "%[4]s"`, key, chooser, chosen, strings.Join(owners, `" or "`))
		}
	}
}

func (v variants) require(s section, chooser, chosen string) {
	for key := range strings.FieldsSeq(v[chosen].needs) {
		s.need(key, fmt.Sprintf("for %s = %q", chooser, chosen))
	}
}

// device returns which of its variants a table describes, or "" if there is no such table.
func (v variants) device(s section) Device {
	if !s.present() {
		return ""
	}
	s.need("device", fmt.Sprintf(`to say what it is: "%s"`, strings.Join(v.names(), `", "`)))
	chosen := s.choice("device", "", v.names()...)
	v.refuseOthers(s, "device", chosen)
	v.require(s, "device", chosen)
	return Device(chosen)
}
