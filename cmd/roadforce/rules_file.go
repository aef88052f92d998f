package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"roadforce/config"
	"roadforce/mechanisms/rules"
)

const (
	// rulesFormat changes whenever an older program would misread a file.
	rulesFormat = 1
	// maxRulesBytes is some forty times what a table of a dozen columns gives.
	maxRulesBytes = 16 << 20
)

// rulesFile is what learn writes.
type rulesFile struct {
	Format     int              `json:"format"`
	Columns    []contextColumn  `json:"columns"`
	Rules      rules.List       `json:"rules"`
	Population rules.Population `json:"population"`
}

func loadRules(path string) (*rulesFile, error) {
	text, err := config.ReadText(path, maxRulesBytes, "a file of rules")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var f rulesFile
	err = json.Unmarshal(text, &f)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")))
	}
	switch {
	case f.Format != 0 && f.Format != rulesFormat:
		return nil, fmt.Errorf("%s: its format is %d, and this program reads %d", path, f.Format, rulesFormat)
	case err != nil:
		return nil, fmt.Errorf("%s: not a file from 'rules learn': %s", path, printable(err.Error()))
	case f.Format == 0 || len(f.Rules) == 0 || len(f.Columns) > rules.MaxInputs:
		return nil, fmt.Errorf("%s: not a file from 'rules learn': it needs a format, rules, and at most %d columns", path, rules.MaxInputs)
	}
	return &f, nil
}

// rulesTarget returns the file that a path stands for, after checking that rules may replace it.
func rulesTarget(path, table string) (string, error) {
	if path == "" {
		return "", errors.New("--out needs a file's name")
	} else if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return "", fmt.Errorf("--out %s: %w", path, errors.Unwrap(err))
	}
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			return "", fmt.Errorf("--out %s is not a regular file", path)
		} else if input, err := os.Stat(table); err == nil && os.SameFile(existing, input) {
			return "", fmt.Errorf("--out %s is the table itself", path)
		}
		return filepath.EvalSymlinks(path)
	}
	return path, nil
}

// save replaces a file at a stroke, so that a failure leaves the rules that it held.
func (f *rulesFile) save(path string) error {
	text, err := json.MarshalIndent(f, "", "\t")
	if err != nil {
		return err
	} else if len(text) >= maxRulesBytes {
		return errors.New("the rules would be too large to load; give the table fewer columns or shorter words")
	}
	name := filepath.Join(filepath.Dir(path), ".rules-"+rand.Text())
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer os.Remove(name)
	_, err = draft.Write(append(text, '\n'))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}
