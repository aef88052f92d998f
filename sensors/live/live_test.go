package live_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadforce/sensors"
	"roadforce/sensors/live"
)

var everything = live.Options{Arming: true, Position: true, Frame: "lab", Locate: func(x, y, yaw float64) (float64, float64, float64) { return y, x, 90 - yaw }}

func listen(t *testing.T, o live.Options) (*live.Server, string) {
	t.Helper()
	t.Chdir(t.TempDir()) // keeps the socket's path short
	s, err := live.Listen("s", o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s, "s"
}

type client struct {
	net.Conn
	replies *bufio.Reader
}

func dial(t *testing.T, path string) client {
	t.Helper()
	conn, err := net.Dial("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return client{conn, bufio.NewReader(conn)}
}

// say sends lines and then a bad one, whose reply shows that all have been taken. It returns the
// replies before that.
func (c client) say(lines ...string) (replies string) {
	fmt.Fprintf(c, "%s\n{\"end\":0}\n", strings.Join(lines, "\n"))
	for {
		reply, err := c.replies.ReadString('\n')
		if err != nil || strings.Contains(reply, `\"end\"`) {
			return replies
		}
		replies += reply
	}
}

func inputs(s *live.Server) live.Inputs {
	for {
		if in, err := s.Read(); err == nil {
			return in
		}
	}
}

func TestInputs(t *testing.T) {
	s, path := listen(t, everything)
	c, other := dial(t, path), dial(t, path)
	replies := c.say(`{"target_speed":2.5}`, "", ` {"go":true}`+"\r", `{"go":true}`, `{"go":false}`, `{"go":true,"armed":true}`) +
		other.say(`{"fix":{"frame":"lab","x":3,"y":4,"yaw":1,"age":0.5,"accuracy":0.1}}`)
	in, now := inputs(s), sensors.Now()
	if replies != "" || in.Target.V != 2.5 || in.Goes != 2 || in.Armed.V != 1 {
		t.Errorf("%+v\n%s", in, replies)
	}
	if f := in.Fix; f.Lat != 4 || f.Lon != 3 || f.Course != sensors.Measured(89) || f.Speed.Known || f.Time > now-0.5 {
		t.Errorf("%+v", f)
	}
	if in.Target.Within(live.Life, now+live.Life).Known {
		t.Error("the target does not time out")
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestABadLineIsNamedAndChangesNothing(t *testing.T) {
	s, path := listen(t, live.Options{Position: true, Frame: "lab"})
	c := dial(t, path)
	for line, want := range map[string]string{
		`2.5`:                                   "cannot unmarshal",
		`{"targetspeed":1}`:                     "targetspeed",
		`{"target_speed":-1}`:                   "from 0 to 150",
		`{"target_speed":1e999}`:                "1e999",
		`{"target_speed":1}{"target_speed":2}`:  "one object a line",
		`{"target_speed":1,"armed":true}`:       "[arm]",
		`{"target_speed":1,"fix":{"lat":1}}`:    "either lat and lon",
		`{"fix":{"lat":1,"lon":2,"yaw":3}}`:     "either lat and lon",
		`{"fix":{"lat":91,"lon":2}}`:            "±90",
		`{"fix":{"lat":1,"lon":2,"age":3}}`:     "age",
		`{"fix":{"lat":1,"lon":2,"speed":-1}}`:  "negative",
		`{"fix":{"frame":"odom","x":1,"y":2}}`:  `odom`,
		`{"fix":{"x":1,"y":2}}`:                 `lab`,
		`{"fix":{"frame":"lab","x":5e5,"y":0}}`: "50 km",
	} {
		if got := c.say(line); !strings.Contains(got, want) {
			t.Errorf("%s: %q, want %s", line, got, want)
		}
	}
	if _, err := s.Read(); err == nil {
		t.Error("the daemon was not told")
	}
	if in := inputs(s); in != (live.Inputs{}) {
		t.Errorf("%+v", in)
	}
}

func TestLimits(t *testing.T) {
	s, path := listen(t, everything)
	for want, text := range map[string]string{
		"longer than 4096": strings.Repeat(" ", live.MaxLine),
		"2000 lines":       strings.Repeat("\n", 2*live.MaxRate+1),
	} {
		if got := dial(t, path).say(text); !strings.Contains(got, want) {
			t.Errorf("%q, want %s", got, want)
		}
	}

	// A client that never reads its errors holds nobody up.
	deaf := dial(t, path)
	fmt.Fprint(deaf, strings.Repeat(`{"`+strings.Repeat("x", 500)+`":0}`+"\n", 1000), `{"target_speed":7}`, "\n")
	for in := inputs(s); in.Target.V != 7; {
		in = inputs(s)
	}

	var last string
	for range live.MaxClients {
		last = dial(t, path).say()
	}
	if !strings.Contains(last, "8 clients") {
		t.Errorf("one too many: %q", last)
	}
}

func TestOnlyAStaleSocketIsReplaced(t *testing.T) {
	_, path := listen(t, everything)
	if _, err := live.Listen(path, everything); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("in use: %v", err)
	}
	file := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := live.Listen(file, everything); err == nil {
		t.Error("a file was replaced")
	}
	killed, err := net.ListenUnix("unix", &net.UnixAddr{Name: "stale"})
	if err != nil {
		t.Fatal(err)
	}
	killed.SetUnlinkOnClose(false)
	killed.Close()
	s, err := live.Listen("stale", everything)
	if err != nil {
		t.Fatal(err)
	}
	s.Close()
}
