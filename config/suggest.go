package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// suggestKey returns the end of a message about a key that is not among its table's.
func suggestKey(key string, known []string) string {
	owners := slices.DeleteFunc(slices.Sorted(maps.Keys(schema)), func(table string) bool { return !slices.Contains(schema[table], key) })
	if len(owners) > 0 {
		return fmt.Sprintf("; it belongs under [%s]", strings.Join(owners, "] or ["))
	}
	return suggest(key, known)
}

// suggest returns the end of a message that offers the known word nearest to a
// misspelt one, or nothing if none is near.
func suggest(word string, known []string) string {
	word = strings.ToLower(word)
	best, least := "", 3 // a slip is one or two letters
	for _, k := range known {
		cost := editDistance(word, k)
		if strings.HasPrefix(k, word+"_") || strings.HasPrefix(word, k+"_") {
			cost = 1 // the unit was left off, or added
		}
		if cost < least {
			best, least = k, cost
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", best)
}

// editDistance is Levenshtein's: the fewest bytes to insert, delete or change.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
