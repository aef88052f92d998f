package main

import (
	"image/png"
	"regexp"
	"strings"
	"testing"
)

func TestMissionsPrintsATableAndDraws(t *testing.T) {
	s := newShell(t)
	table := s.run("video", "missions", "--seeds", "1", "--plot", "missions.png")
	for _, name := range []string{"passages", "ledge", "thickets"} {
		if !regexp.MustCompile(name + ` +with video +1 of 1 +\d+.*\n` + name + ` +no video +[01] of 1 +\d+`).MatchString(table) {
			t.Errorf("no rows for %s in\n%s", name, table)
		}
	}
	if _, err := png.Decode(strings.NewReader(s.read("missions.png"))); err != nil {
		t.Error(err)
	}
	if help := s.run("video", "missions", "--help"); !strings.Contains(help, "rig command, because the daemon does not steer") {
		t.Errorf("the help is\n%s", help)
	}
}

func TestMissionsKeepsItsTableWhenThePlotFails(t *testing.T) {
	table, log, err := newShell(t).try("video", "missions", "ledge", "--seeds", "1", "--plot", "missing/missions.png")
	if err == nil || !strings.Contains(log, "--plot") || !strings.Contains(table, "ledge") || strings.Contains(table, "passages") {
		t.Errorf("%v, printed %q and %q", err, table, log)
	}
}

func TestMissionsRefusesMistakes(t *testing.T) {
	s := newShell(t)
	s.refused("there are passages, ledge and thickets", "video", "missions", "maze")
	s.refused("--seeds 0 is not from 1", "video", "missions", "--seeds", "0")
	s.refused("no room", "video", "missions", "--seed", "18446744073709551615")
	s.refused("2 arguments", "video", "missions", "ledge", "passages")
}
