package causal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Imitation asks whether someone's decisions can be copied, from what can be observed, for the same reward.
// It follows Kumor, Zhang and Bareinboim, "Sequential Causal Imitation Learning with Unobserved Confounders" (2021).
type Imitation struct {
	*Diagram
	actions []node // in order of time
	reward  node
	time    []float64 // of each variable
	hidden  set
}

// Inputs has, for each action, the earlier variables on which it may depend.
type Inputs map[string][]string

// Imitation poses that question. The order is that of time, and may leave out latent variables and the reward.
func (d *Diagram) Imitation(actions []string, reward string, order []string) (*Imitation, error) {
	q, err := d.distinct(actions, []string{reward})
	if err != nil {
		return nil, err
	}
	m := &Imitation{Diagram: d, actions: q[0], reward: q[1][0], hidden: make(set, len(d.variables))}
	for v := range m.hidden {
		m.hidden[v] = d.variables[v].Latent && v != m.reward
		if m.hidden[v] && slices.Contains(m.actions, v) {
			return nil, fmt.Errorf("the action %q is latent, so there is nothing to copy", d.variables[v].Name)
		}
	}
	if err := m.schedule(order); err != nil {
		return nil, err
	}
	slices.SortFunc(m.actions, m.byTime)
	return m, nil
}

// schedule gives each variable its time. One that is left out comes just after its last cause.
func (m *Imitation) schedule(order []string) error {
	listed, err := m.distinct(order)
	if err != nil {
		return err
	} else if len(listed[0]) < len(order) {
		return errors.New("the order names a variable twice")
	}
	m.time = make([]float64, len(m.variables))
	for i, v := range listed[0] {
		m.time[v] = float64(i + 1)
	}
	for _, v := range m.order {
		unlisted := m.time[v] == 0
		if unlisted && !m.hidden[v] && v != m.reward {
			return fmt.Errorf("the order leaves out %q, which is not latent", m.variables[v].Name)
		}
		for _, p := range m.parents[v] {
			if unlisted {
				m.time[v] = max(m.time[v], m.time[p]+1.0/(2*maxVariables))
			} else if m.time[p] > m.time[v] {
				return fmt.Errorf("the order has %q before its cause %q", m.variables[v].Name, m.variables[p].Name)
			}
		}
	}
	return nil
}

// Inputs finds a safe choice, in polynomial time, or says what would have to be observed for there to be one.
func (m *Imitation) Inputs() (Inputs, error) {
	s := m.project(m.hidden)
	if !s.solve() {
		var remedies []string
		for _, sensors := range m.sensors() {
			remedies = append(remedies, strings.Join(sensors, " and "))
		}
		return nil, fmt.Errorf("not imitable: no choice of inputs is safe. A sensor for %s would be enough", strings.Join(remedies, ", or for "))
	}
	inputs, boundary := Inputs{}, s.boundary()
	for _, x := range m.actions {
		z := slices.DeleteFunc(slices.Clone(boundary), func(v node) bool { return !s.matters[x] || m.time[v] >= m.time[x] })
		slices.SortFunc(z, m.byTime)
		inputs[m.variables[x].Name] = m.names(z)
	}
	return inputs, nil
}

// sensors names latent variables that would make it imitable if they were observed: each one that is enough alone, or
// else one set from which none can be spared.
func (m *Imitation) sensors() (sets [][]string) {
	relevant := reach(m.parents, []node{m.reward}, nil)
	latent := slices.DeleteFunc(m.hidden.members(), func(v node) bool { return !relevant[v] })
	for _, v := range latent {
		hidden := slices.Clone(m.hidden)
		if hidden[v] = false; m.project(hidden).solve() {
			sets = append(sets, m.names([]node{v}))
		}
	}
	if sets != nil {
		return sets
	}
	hidden := make(set, len(m.hidden))
	for _, v := range latent {
		hidden[v] = true
		hidden[v] = m.project(hidden).solve()
	}
	return [][]string{m.names(slices.DeleteFunc(latent, func(v node) bool { return hidden[v] }))}
}

func (m *Imitation) byTime(a, b node) int { return cmp.Compare(m.time[a], m.time[b]) }

// search works on the reward and its ancestors alone.
type search struct {
	*Imitation
	matters, hidden set
	observed        []node   // the last first
	effects         [][]node // the observed ones that each node reaches through hidden ones alone
	confounded      [][]node // links each hidden node with its effects
	// shield has the nodes whose whole influence on the reward the imitator takes over, each with the action that does so.
	shield map[node]node
}

func (m *Imitation) project(hidden set) *search {
	size := len(hidden)
	s := &search{Imitation: m, matters: reach(m.parents, []node{m.reward}, nil), hidden: hidden,
		effects: make([][]node, size), confounded: make([][]node, size), shield: map[node]node{}}
	for _, v := range slices.Backward(m.order) {
		if !s.matters[v] {
			continue
		}
		for _, c := range m.children[v] {
			if hidden[c] {
				s.effects[v] = append(s.effects[v], s.effects[c]...)
			} else if s.matters[c] {
				s.effects[v] = append(s.effects[v], c)
			}
		}
		slices.Sort(s.effects[v])
		if s.effects[v] = slices.Compact(s.effects[v]); !hidden[v] {
			s.observed = append(s.observed, v)
			continue
		}
		s.confounded[v] = s.effects[v]
		for _, c := range s.effects[v] {
			s.confounded[c] = append(s.confounded[c], v)
		}
	}
	slices.SortStableFunc(s.observed, func(a, b node) int { return m.byTime(b, a) })
	return s
}

// solve grows the shield as far as it goes, and tells whether it then has every action that matters.
func (s *search) solve() bool {
	for grown := true; grown; {
		grown = false
		for _, v := range s.observed {
			x, possible := s.candidate(v)
			if old, had := s.shield[v]; possible && (!had || s.time[x] > s.time[old]) && s.knownBefore(v, x) {
				s.shield[v], grown = x, true
			}
		}
	}
	return !slices.ContainsFunc(s.actions, func(x node) bool { return s.matters[x] && !s.shielded(x) })
}

func (s *search) shielded(v node) bool {
	_, in := s.shield[v]
	return in
}

func (s *search) leaks(v node) bool {
	return len(s.effects[v]) == 0 || slices.ContainsFunc(s.effects[v], func(c node) bool { return !s.shielded(c) })
}

// candidate is the earliest action that shields a node's effects, or else the node itself if it is an action.
func (s *search) candidate(v node) (node, bool) {
	if s.leaks(v) {
		return v, slices.Contains(s.actions, v)
	}
	return s.shield[slices.MinFunc(s.effects[v], func(a, b node) int { return s.byTime(s.shield[a], s.shield[b]) })], true
}

// knownBefore tells whether all that is confounded with v, outside the shield, has been seen when x is decided.
func (s *search) knownBefore(v, x node) bool {
	tied := reach(s.confounded, []node{v}, setOf(len(s.hidden), slices.Collect(maps.Keys(s.shield))...))
	return !slices.ContainsFunc(s.observed, func(w node) bool { return tied[w] && w != v && (w == s.reward || s.time[w] >= s.time[x]) })
}

// boundary is the shield's Markov boundary once its actions are imitated, with those of them that act outside it.
func (s *search) boundary() (nodes []node) {
	acts := setOf(len(s.hidden), s.actions...)
	tied := reach(s.confounded, slices.Collect(maps.Keys(s.shield)), nil)
	for _, v := range s.observed {
		if s.shielded(v) {
			if acts[v] && s.leaks(v) {
				nodes = append(nodes, v)
			}
		} else if tied[v] || slices.ContainsFunc(s.effects[v], func(c node) bool { return tied[c] }) {
			nodes = append(nodes, v)
		}
	}
	return nodes
}
