package road

import "roadforce/mechanisms/geo"

// Plain is a Profile without its path, as values that can be sent to another process.
type Plain struct {
	First    int
	Sections []PlainSection
}

// PlainSection has no cells where nothing was fitted.
type PlainSection struct {
	From, Step float64
	Cells      []Cell
	Grips      []Grip
	Slick      bool
}

// Plain shares its cells with the profile.
func (p *Profile) Plain() Plain {
	plain := Plain{First: p.first, Sections: make([]PlainSection, len(p.fitted))}
	for i, s := range p.fitted {
		plain.Sections[i] = PlainSection{s.from, s.step, s.cells, s.grips, s.slick}
	}
	return plain
}

// Along returns the profile again, given the path and the cell of its Survey.
func (p Plain) Along(path *geo.Path, cell float64) *Profile {
	profile := &Profile{layout: newLayout(path, cell), first: p.First}
	for _, s := range p.Sections {
		profile.fitted = append(profile.fitted, &section{from: s.From, step: s.Step, cells: s.Cells, grips: s.Grips, slick: s.Slick})
	}
	return profile
}
