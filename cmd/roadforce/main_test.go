package main

import (
	"encoding/csv"
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// asBinary makes the test binary behave as roadforce, so that tests run the real thing.
const asBinary = "ROADFORCE_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(asBinary) != "" {
		main()
		return
	}
	// Those on a test bed run in real time, and mostly wait.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	m.Run()
}

// shell is a folder in which a user types commands.
type shell struct {
	testing.TB
	dir string
}

func newShell(tb testing.TB) shell {
	tb.Helper()
	return shell{tb, tb.TempDir()}
}

func (s shell) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		s.Fatal(err)
	}
	cmd := exec.CommandContext(s.Context(), self, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), asBinary+"=1")
	return cmd
}

func (s shell) try(args ...string) (stdout, stderr string, err error) {
	var out, log strings.Builder
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &log
	err = cmd.Run()
	return out.String(), log.String(), err
}

func (s shell) run(args ...string) string {
	s.Helper()
	stdout, stderr, err := s.try(args...)
	if err != nil {
		s.Fatalf("roadforce %s: %v\n%s", strings.Join(args, " "), err, stderr)
	}
	return stdout
}

// refused checks that a command fails, with an error that says want.
func (s shell) refused(want string, args ...string) {
	s.Helper()
	if stdout, stderr, err := s.try(args...); err == nil || stdout != "" || !strings.Contains(stderr, want) {
		s.Errorf("roadforce %s: %v, printed %q and %q; want an error with %q", strings.Join(args, " "), err, stdout, stderr, want)
	}
}

func (s shell) write(name, text string) {
	s.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644); err != nil {
		s.Fatal(err)
	}
}

func (s shell) read(name string) string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.Fatal(err)
	}
	return string(text)
}

// columns parses CSV by its header. What is not a number is NaN.
func (s shell) columns(text string) map[string][]float64 {
	s.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		s.Fatal(err)
	}
	columns := map[string][]float64{}
	for _, row := range rows[1:] {
		for i, cell := range row {
			v, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				v = math.NaN()
			}
			columns[rows[0][i]] = append(columns[rows[0][i]], v)
		}
	}
	return columns
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	s := newShell(t)
	s.refused("--config FILE is required", "run")
	s.refused("missing.toml", "run", "--config", "missing.toml")
	s.refused("usage: roadforce read LOG", "read")
	s.refused("see 'roadforce replay --help'", "replay", "--colum", "x")
	s.refused(`unknown command "profil"`, "map", "profil")
}
