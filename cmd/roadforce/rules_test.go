package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// episodeTable is noisy, and calls for "Go slow" on a bridge below 2 degrees, and in fog.
func episodeTable() string {
	r := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	text.WriteString("place,temperature,weather,action,reward\n")
	for range 900 {
		place, weather := []string{"bridge", "lane", "yard"}[r.IntN(3)], []string{"dry", "rain", "fog", "wind"}[r.IntN(4)]
		temperature, action, reward := float64(r.IntN(20))-7.5, r.IntN(2), 0.2*r.NormFloat64()
		if (action == 1) == (place == "bridge" && temperature < 2 || weather == "fog") {
			reward++
		}
		fmt.Fprintf(&text, "%s,%.1f,%s,%s,%.2f\n", place, temperature, weather, []string{"None", "Go slow"}[action], reward)
	}
	return text.String()
}

func learntRules(t *testing.T) shell {
	t.Helper()
	s := newShell(t)
	s.write("episodes.csv", episodeTable())
	if stdout := s.run("rules", "learn", "episodes.csv", "--out", "rules.json"); stdout != "" {
		t.Errorf("learn printed %q", stdout)
	}
	return s
}

func TestRulesAnswerEveryRow(t *testing.T) {
	s := learntRules(t)
	shown := s.run("rules", "show", "rules.json")
	if strings.Count(shown, "\n") != 3 || !strings.Contains(shown, "Go slow: place is bridge, temperature below 2; Go slow earns ") {
		t.Errorf("show printed\n%s", shown)
	}
	// S is slow, and N is none.
	for text, want := range map[string]string{
		"Weather,note,TEMPERATURE,Place\ndry,,1.9,Bridge\ndry,,2,bridge\nhail,,-3,bridge\nfog,,,ford\ndry,,NA,bridge\ndry,,stale,bridge\n": "SNSSNN",
		"place,temperature,weather\n,,\nlane,,fog\nlane,NA,dry\n\n# a remark\nbridge,0,dry\nlane,,fog\n,,\n":                               "NSNSSN",
		"place,weather\nlane,fog\nlane,fog\nlane,dry\nlane,fog\nplace,weather\nyard,dry\n":                                                 "SSNSN",
		"place,temperature,weather,note\n,°C,,\nbridge,0,dry,\"two\nlines\"\nlane,0,dry,\n":                                                "SN",
		"place,temperature,weather\nlane,stale,fog\nlane,0,dry\nlane,stale,fog\n":                                                          "SNS",
		"place,temperature,weather,wind\n-,°C,-,m/s\nlane,,fog,\n,\n":                                                                      "SN",
		"place\tweather\n\t\nlane\tｆｏｇ\n \n":                                                                                               "NS",
		"weather,note\n,unseen\nfog,\n": "NS",
		"weather\nfog\n\"\"\nNA\nfog\n": "SNNS",
		"place,temperature,weather\n":   "",
	} {
		s.write("now.csv", text)
		if got := s.run("rules", "decide", "rules.json", "now.csv"); got != strings.NewReplacer("S", "Go slow\n", "N", "None\n").Replace(want) {
			t.Errorf("for\n%sgot\n%swant %s", text, got, want)
		}
	}
	actions := strings.Split(s.run("rules", "decide", "rules.json", "episodes.csv"), "\n")
	for i, line := range strings.Split(s.run("rules", "decide", "--explain", "rules.json", "episodes.csv"), "\n")[:900] {
		if !strings.HasPrefix(line, actions[i]+": ") || !strings.Contains(shown, line+"\n") {
			t.Fatalf("%q is explained by %q", actions[i], line)
		}
	}
}

func TestRulesAreTheSameHoweverTheTableWasSaved(t *testing.T) {
	s := learntRules(t)
	s.write("saved.csv", "\ufeffPasses in winter\r\n\r\n"+strings.NewReplacer(
		",", ";", ".", ",", "\n", "\r\n;;;;\r\n", "place", "Place", "reward", "REWARD", "fog", " Fog").Replace(episodeTable())+"lane;1,5;dry;None;NA\r\n")
	_, notes, err := s.try("rules", "learn", "saved.csv", "--out", "saved.json")
	if err != nil || s.read("saved.json") != s.read("rules.json") || !strings.Contains(notes, "saved.csv:1805: the row has no action or no reward") {
		t.Errorf("the rules differ, or the last row goes unremarked: %v\n%s", err, notes)
	}
	if s.run("rules", "learn", "episodes.csv", "--out", "saved.json", "--seed", "2"); s.read("saved.json") == s.read("rules.json") {
		t.Error("the seed makes no difference")
	}
}

func TestRulesRemarkOnWhatMaySurprise(t *testing.T) {
	s := learntRules(t)
	header, rows, _ := strings.Cut(episodeTable(), "\n")
	for first, want := range map[string]string{
		",°C,,,":                  `t.csv:1: the row with "°C" under this header`,
		"text,°C,text,text,score": `t.csv:1: the row with "text" under this header`,
		"lane,,dry,Go slow,":      "t.csv:2: the row has no action or no reward",
	} {
		s.write("t.csv", header+"\n"+first+"\n"+rows)
		_, notes, err := s.try("rules", "learn", "t.csv", "--out", "t.json")
		if err != nil || strings.Count(notes, want) != 1 || s.read("t.json") != s.read("rules.json") {
			t.Errorf("%s: the rules differ, or the row goes unremarked: %v\n%s", first, err, notes)
		}
	}
	s.write("t.csv", "action,reward\nCareful,1\nＣａｒｅｆｕｌ,1\nCareful.,0\n")
	_, notes, err := s.try("rules", "learn", "t.csv", "--out", "t.json")
	if err != nil || !strings.Contains(notes, `t.csv:4: the actions "Careful" and "Careful." differ`) || strings.Contains(s.read("t.json"), "Ｃ") {
		t.Errorf("the widths are kept apart, or the full stop goes unremarked: %v\n%s", err, notes)
	}
}

func TestRulesRefuseBadInput(t *testing.T) {
	s := learntRules(t)
	before := s.read("rules.json")
	var actions, columns strings.Builder
	for i := range 300 {
		fmt.Fprintf(&actions, "%d,1\n", i)
		fmt.Fprintf(&columns, ",c%d", i)
	}
	for text, want := range map[string]string{
		"x,action\n1,a\n":                         `bad.csv:1: the table needs a column "reward"`,
		"x,action,reward\n":                       "bad.csv:1: no row",
		"x,action,reward\n1,a,1\n2,a,good\n":      `bad.csv:3: "good" in column "reward" is not a number`,
		"x,X,action,reward\n1,1,a,1\n":            "bad.csv:1: the columns",
		"x,action,reward\ngl\xe4tte,a,1\n":        "save the table as CSV in UTF-8",
		"x,action,reward\n1,a,1\n1,a\n":           "bad.csv:3: the row has 2 fields",
		"action,reward\n" + actions.String():      "bad.csv:66: more than 64 different actions",
		"action,reward" + columns.String() + "\n": "the limit is 256",
	} {
		s.write("bad.csv", text)
		s.refused(want, "rules", "learn", "bad.csv", "--out", "rules.json")
	}
	s.refused("is the table itself", "rules", "learn", "episodes.csv", "--out", "./episodes.csv")
	s.refused("--out none/rules.json", "rules", "learn", "episodes.csv", "--out", "none/rules.json")
	if s.read("rules.json") != before || s.read("episodes.csv") != episodeTable() {
		t.Error("a refusal changed a file")
	}
	s.refused("episodes.csv:1: not a file from 'rules learn'", "rules", "decide", "episodes.csv", "rules.json")
	s.write("other.csv", "a,b\n1,2\n")
	s.refused(`other.csv:1: the rules test "place"`, "rules", "decide", "rules.json", "other.csv")
	s.write("newer.json", strings.Replace(before, `"format": 1`, `"format": 2`, 1))
	s.refused("its format is 2", "rules", "show", "newer.json")
}

func TestRulesKeepEscapesFromTheTerminal(t *testing.T) {
	s := newShell(t)
	s.write("t.csv", "k\x1bey,action,reward\n"+strings.Repeat("a\x1b[2J,x\x1b,1\na\x1b[2J,y,0\nb\a,x\x1b,0\nb\a,y,1\n", 30))
	s.run("rules", "learn", "t.csv", "--out", "r.json")
	out := s.run("rules", "show", "r.json") + s.run("rules", "decide", "r.json", "t.csv")
	if strings.ContainsAny(out, "\x1b\a") || strings.Count(out, "\n") != 2+120 {
		t.Errorf("printed %q", out)
	}
}
