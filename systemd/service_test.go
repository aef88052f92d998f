//go:build trial

// The trial runs this as root on a rig, where the package is installed. It rewrites the service's config.
package systemd_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"roadforce/config"
	"roadforce/mechanisms/geo"
	"roadforce/rig/sim"
	"roadforce/rig/testbed"
)

var (
	newer = flag.String("package", "", "a package to upgrade to")
	pause = flag.String("pause", "", "a file that is created while the vehicle is armed, and that the trial removes")
)

const configPath = "/etc/roadforce/roadforce.toml"

func shell(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "sh", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func property(t *testing.T, name string) string {
	t.Helper()
	return shell(t, "systemctl show --value roadforce --property "+name)
}

// robot is the example with a VESC, driven by the service.
type robot struct {
	*testbed.Bed
	t     *testing.T
	armed atomic.Bool
}

func install(t *testing.T) *robot {
	t.Helper()
	shell(t, `systemctl stop roadforce
		sed 's|/dev/ttyACM0|/run/vesc|' /usr/share/doc/roadforce/examples/robot.toml >`+configPath+`
		mkdir -p /etc/systemd/system/roadforce.service.d
		printf '[Service]\nDeviceAllow=char-pts rw\n' >/etc/systemd/system/roadforce.service.d/trial.conf
		systemctl daemon-reload`)
	cfg, err := config.Load(configPath)
	if err != nil {
		t.Fatal(err)
	}
	uphill := []sim.Stretch{{Grade: 0.05, Rolling: sim.Tarmac}}
	scene := sim.NewScene(sim.Trace(geo.LatLon{Lat: 48, Lon: 9}, 0, sim.Piece{Length: 900}), uphill, sim.Cruise(2))
	r := &robot{Bed: testbed.New(t, cfg, scene, sim.Exact(cfg.Vehicle), 0, sim.Epoch), t: t}
	shell(t, "chgrp dialout /run/vesc; chmod 660 /run/vesc; systemctl start roadforce")
	go func() {
		var conn net.Conn
		for beat := time.Tick(50 * time.Millisecond); t.Context().Err() == nil; <-beat {
			if conn == nil {
				conn, _ = net.Dial("unix", cfg.Hardware.Live.Socket)
			} else if _, err := fmt.Fprintf(conn, `{"armed":%t,"target_speed":2}`+"\n", r.armed.Load()); err != nil {
				conn.Close()
				conn = nil
			}
		}
	}()
	return r
}

func (r *robot) await(name string, done func(string) bool) {
	r.t.Helper()
	r.Await(name+" as wanted", func(testbed.Truth) bool { time.Sleep(50 * time.Millisecond); return done(property(r.t, name)) })
}

// drive arms the robot, and returns its daemon's process once it is under way.
func (r *robot) drive() string {
	r.t.Helper()
	r.armed.Store(false)
	r.Do(func(w *testbed.World) { w.Chocked = true })
	r.await("StatusText", func(s string) bool { return s == "disarmed" })
	r.During(2)
	r.armed.Store(true)
	r.await("StatusText", func(s string) bool { return s == "armed" })
	r.Do(func(w *testbed.World) { w.Chocked = false })
	r.During(2)
	r.cruises()
	return property(r.t, "MainPID")
}

func (r *robot) cruises() {
	r.t.Helper()
	if _, worst := r.During(1).Miss(); worst > 0.2 {
		r.t.Fatalf("it is not cruising: %+v\n%s", r.Truth(), shell(r.t, "journalctl -u roadforce -n 20"))
	}
}

// returnsDisarmed waits for another process, which must not drive although the arming input is on.
func (r *robot) returnsDisarmed(old string) {
	r.t.Helper()
	r.await("MainPID", func(s string) bool { return s != old && s != "0" })
	r.await("ActiveState", func(s string) bool { return s == "active" })
	r.During(1.5)
	if now := r.Truth(); now.Throttle >= 0 || now.Speed != 0 || property(r.t, "StatusText") != "disarmed" {
		r.t.Errorf("%+v", now)
	}
}

func TestTimeToSafe(t *testing.T) {
	r := install(t)
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGTERM} {
		var times []float64
		for range 5 {
			process := r.drive()
			id, _ := strconv.Atoi(process)
			shell(t, "mv "+configPath+" /srv/sound; echo half an edit >"+configPath)
			from := r.Truth().Time
			if err := syscall.Kill(id, signal); err != nil {
				t.Fatal(err)
			}
			times = append(times, r.Await("braked", func(now testbed.Truth) bool { return now.Throttle < -0.6 }).Time-from)
			if signal != syscall.SIGTERM && property(t, "MainPID") != "0" {
				t.Error("the next daemon braked it, and not safe")
			}
			shell(t, "mv /srv/sound "+configPath)
			if signal == syscall.SIGTERM {
				r.await("ActiveState", func(s string) bool { return s == "inactive" })
				shell(t, "systemctl start roadforce")
			}
			r.returnsDisarmed(process)
		}
		t.Logf("%v: safe after %.3f to %.3f s", signal, slices.Min(times), slices.Max(times))
	}
}

func TestAnArmedDaemonIsNeverRestarted(t *testing.T) {
	r := install(t)
	process := r.drive()
	shell(t, "touch "+*pause)
	r.Await("heard from the trial", func(testbed.Truth) bool { _, err := os.Stat(*pause); return err != nil })
	shell(t, "dpkg --force-confold --install "+*newer+"; dpkg --remove roadforce && exit 1; dpkg --configure -a")
	if r.cruises(); property(t, "MainPID") != process {
		t.Fatal("it was restarted")
	}
	r.armed.Store(false)
	r.returnsDisarmed(process)
	if log := shell(t, "journalctl -u roadforce -o cat | grep msg=started | tail -n 1"); !strings.HasSuffix(log, "version=2") {
		t.Error(log)
	}
}

func TestItIsNotReadyUntilItsOutputsAreSafe(t *testing.T) {
	r := install(t)
	r.Do(func(w *testbed.World) { w.MotorCut = true })
	shell(t, "systemctl stop roadforce; systemctl --no-block start roadforce")
	r.await("StatusText", func(s string) bool { return strings.HasPrefix(s, "not ready: drive_output") })
	if r.During(2); property(t, "ActiveState") != "activating" {
		t.Error("it is ready")
	}
	r.Do(func(w *testbed.World) { w.MotorCut = false })
	r.await("ActiveState", func(s string) bool { return s == "active" })
}

func TestABadConfigFailsOnce(t *testing.T) {
	shell(t, "systemctl stop roadforce; printf '[vehicle]\\nnaem = 1' >"+configPath+"; systemctl start roadforce && exit 1; sleep 3")
	if said, state := shell(t, "journalctl -u roadforce -o cat | grep -c 'roadforce.toml:2: unknown key'"), property(t, "ActiveState"); said != "1" || state != "failed" {
		t.Errorf("it is %s, and said why %s times", state, said)
	}
}

func TestCredentialsReachTheDaemonAndNoBrokerIsNeeded(t *testing.T) {
	broker, err := net.Listen("tcp", "127.0.0.1:0") // which never answers
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	shell(t, fmt.Sprintf(`cd /etc/roadforce; echo sesame >credentials/password
		printf "[vehicle]\nid='a'\nmass_kg=1\n[rig]\nsocket='none'\n[fleet]\nbroker='tcp://%s'\nusername='a'\npassword_file='credentials/password'" >roadforce.toml
		systemctl restart roadforce; sleep 3; systemctl is-active roadforce; ! journalctl | grep sesame`, broker.Addr()))
	if err := broker.(*net.TCPListener).SetDeadline(time.Now().Add(10 * time.Second)); err != nil {
		t.Fatal(err)
	}
	conn, err := broker.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	hello := make([]byte, 1024)
	if n, _ := conn.Read(hello); !strings.HasSuffix(string(hello[:n]), "sesame") {
		t.Errorf("it said %q", hello[:n])
	}
}
