package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is some fifty times the size of a well-commented file.
const maxFileSize = 128 << 10

// document is a TOML file whose tables and keys are all in the schema. It keeps the
// first fault found in its values, so that reading them needs no error handling.
type document struct {
	path   string
	tables map[string]any
	lines  lines
	err    error
}

func parse(path string, text []byte) (*document, error) {
	d := &document{path: path}
	if err := toml.Unmarshal(text, &d.tables); err != nil {
		line := 1
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = decode.Position()
		}
		return nil, fmt.Errorf("%s:%d: not valid TOML: %s", path, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	d.lines = locate(text)
	d.checkNames()
	return d, d.err
}

func readText(path string) ([]byte, error) { return ReadText(path, maxFileSize, "a configuration") }

// ReadText reads a user's file of up to some bytes as UTF-8. What is the kind of file, for an error.
func ReadText(path string, limit int, what string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	if len(text) > limit {
		return nil, fmt.Errorf("larger than %d KiB, so not %s", limit>>10, what)
	}
	return text, err
}

// place names a key in a table, or with no key the table itself.
type place struct{ table, key string }

// lines holds the line on which each table and key first appears.
type lines map[place]int

// of returns the line of a key, or else of its table, or else the first.
func (l lines) of(table, key string) int {
	return cmp.Or(l[place{table, key}], l[place{table, ""}], 1)
}

// locate walks valid TOML a second time, because decoding keeps no positions.
func locate(text []byte) lines {
	found := lines{}
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			table = nil
		}
		path := slices.Clone(table)
		for key := node.Key(); key.Next() && len(path) < 2; {
			path = append(path, string(key.Node().Data))
			at := place{table: path[0]}
			if len(path) == 2 {
				at.key = path[1]
			}
			if found[at] == 0 {
				found[at] = 1 + bytes.Count(text[:key.Node().Raw.Offset], []byte{'\n'})
			}
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
	}
	return found
}

// checkNames fails at the first table or key that is not in the schema.
func (d *document) checkNames() {
	byLine := func(names map[string]any, line func(string) int) []string {
		return slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(line(a)-line(b), cmp.Compare(a, b)) })
	}
	tables := slices.Sorted(maps.Keys(schema))
	for _, name := range byLine(d.tables, func(name string) int { return d.lines.of(name, "") }) {
		s := d.section(name)
		switch known := schema[name]; {
		case known != nil && !s.present():
			s.fail("", "%s must be a table, written [%[1]s]", name)
		case !s.present():
			s.fail("", "%.40q is outside any table%s", name, suggestKey(name, nil))
		case known == nil:
			s.fail("", "unknown table [%.40s]%s", name, cmp.Or(suggest(name, tables), "; the tables are "+strings.Join(tables, ", ")))
		}
		for _, key := range byLine(s.values, func(key string) int { return d.lines.of(name, key) }) {
			if d.err == nil && !slices.Contains(schema[name], key) {
				s.fail(key, "unknown key %.40q in [%s]%s", key, name, suggestKey(key, schema[name]))
			}
		}
		if d.err != nil {
			return
		}
	}
}
