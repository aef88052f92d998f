package main

import (
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"roadforce/mechanisms/rules"
	"roadforce/mechanisms/vehicle"
	"roadforce/sensors/table"
)

var episodeTitles = []string{"action", "reward"}

// isEpisodeUnits accepts any row without numbers but an episode that lacks its reward.
func isEpisodeUnits(columns []table.Column) bool {
	return hasBelow(columns, "reward") || !hasBelow(columns, "action")
}

// readEpisodes reads a table twice: first to tell which columns are numeric.
func readEpisodes(path string, log io.Writer) (*rules.History, []contextColumn, error) {
	placed, err := surveyColumns(path, log)
	if err != nil {
		return nil, nil, err
	}
	t, err := openRulesTable(path, episodeTitles, isEpisodeUnits, log)
	if err != nil {
		return nil, nil, err
	}
	defer t.close()
	history, spellings, stems, e := new(rules.History), map[string]string{}, map[string]string{}, rules.Episode{Situation: rules.Situation{}}
	for t.Next() {
		if t.Empty() {
			continue
		} else if e.Reward, err = t.Number(t.index["reward"]); err != nil {
			return nil, nil, err
		} else if e.Action, err = t.action(spellings, stems); err != nil {
			return nil, nil, err
		} else if e.Action == "" || math.IsNaN(e.Reward) {
			t.note("incomplete", t.Line(), "the row has no action or no reward; it and any like it are left out")
		} else if err := t.situation(e.Situation, placed); err != nil {
			return nil, nil, err
		} else if err := history.Add(e); err != nil {
			return nil, nil, t.Errorf(t.Line(), "%w", err)
		}
	}
	if t.Err() == nil && history.Len() == 0 {
		return nil, nil, t.Errorf(t.HeaderLine, "no row under the header has both an action and a reward")
	}
	columns := []contextColumn{}
	for _, c := range placed {
		columns = append(columns, c.contextColumn)
	}
	return history, columns, t.Err()
}

// action returns the current row's, as it was first spelt: "Slow" is "slow", in full-width letters too, and 1.0 is 1.
// It remarks on two that have one stem, which is all but the punctuation at the end.
func (t *rulesTable) action(spellings, stems map[string]string) (string, error) {
	text, err := t.Text(t.index["action"])
	if err != nil {
		return "", err
	} else if len(text) == 0 {
		// Elsewhere that is Python's missing value, but doing nothing is an action.
		if text = []byte(t.AsHeader()[t.index["action"]].Title); string(text) != "None" {
			return "", nil
		}
	}
	action, err := t.word(text)
	key := vehicle.Word(norm.NFKC.String(action))
	if x, err := t.Parse([]byte(key)); err == nil {
		key = strconv.FormatFloat(x, 'g', -1, 64)
	}
	if spellings[key] == "" {
		stem := strings.TrimRightFunc(key, unicode.IsPunct)
		if other := stems[stem]; other != "" {
			t.note("punctuation", t.Line(), "the actions %.40q and %.40q differ only in punctuation; they and any like them are kept apart", other, action)
		}
		spellings[key], stems[stem] = action, action
	}
	return spellings[key], err
}

// surveyColumns returns the context columns. One is numeric if most of its values are numbers.
func surveyColumns(path string, log io.Writer) (columns []placedColumn, err error) {
	t, err := openRulesTable(path, episodeTitles, isEpisodeUnits, log)
	if err != nil {
		return nil, err
	}
	defer t.close()
	for _, title := range episodeTitles {
		if _, found := t.index[title]; !found {
			return nil, t.Errorf(t.HeaderLine, "the table needs a column %q, and has %s", title, table.Titles(t.Columns))
		}
	}
	t.noteUnits()
	for at, c := range t.Columns {
		if columnKey(c.Title) == "" {
			t.note("untitled", t.HeaderLine, "column %d has no name, and is left out", at+1)
		} else if at != t.index["action"] && at != t.index["reward"] {
			columns = append(columns, placedColumn{contextColumn{Name: vehicle.Word(c.Title)}, at})
		}
	}
	if len(columns) > rules.MaxInputs {
		return nil, t.Errorf(t.HeaderLine, "%d columns of context, and the limit is %d", len(columns), rules.MaxInputs)
	}
	kinds := make([]columnKind, len(columns))
	for rows := 1; t.Next(); rows++ {
		if rows > rules.MaxEpisodes || rows*len(columns) > rules.MaxCells {
			return nil, t.Errorf(t.Line(), "more than %d rows, or %d cells of context", rules.MaxEpisodes, rules.MaxCells)
		}
		for i, c := range columns {
			if err := kinds[i].observe(t, c.at); err != nil {
				return nil, err
			}
		}
	}
	for i, kind := range kinds {
		if columns[i].Numeric = kind.numbers > kind.words; !columns[i].Numeric && kind.doubt != nil {
			t.note(columns[i].Name, kind.line, "the column %s is taken as words, since %.40q %w", t.Columns[columns[i].at], kind.text, kind.doubt)
		}
	}
	return columns, t.Err()
}

// columnKind counts a column's values. If its first word starts like a number, as 2 °C does, it keeps why that is none.
type columnKind struct {
	numbers, words int
	doubt          error
	line           int
	text           string
}

var startsAsNumber = regexp.MustCompile(`^[-+−]?\d`)

func (k *columnKind) observe(t *rulesTable, at int) error {
	text, err := t.Text(at)
	if len(text) == 0 {
		return err
	}
	if _, doubt := t.Parse(text); doubt == nil {
		k.numbers++
	} else if k.words++; k.words == 1 && startsAsNumber.Match(text) {
		k.doubt, k.line, k.text = doubt, t.Line(), string(text)
	}
	return nil
}
