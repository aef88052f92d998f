package rules

import (
	"math/bits"
	"slices"
)

// set is some episodes, a bit each. No method but add changes one.
type set []uint64

func emptySet(n int) set { return make(set, (n+63)/64) }

func fullSet(n int) set {
	s := emptySet(n)
	for i := range n {
		s.add(i)
	}
	return s
}

func (s set) add(i int) { s[i/64] |= 1 << (i % 64) }

func (s set) and(other set) set {
	both := slices.Clone(s)
	for i := range both {
		both[i] &= other[i]
	}
	return both
}

func (s set) without(other set) set {
	rest := slices.Clone(s)
	for i := range rest {
		rest[i] &^= other[i]
	}
	return rest
}

// all yields the members in order.
func (s set) all(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

func (s set) empty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}
