package main

import (
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadforce/rig/broker/brokertest"
	"roadforce/rig/sim"
)

// service is the real binary on a rig, with a test in systemd's place.
type service struct {
	shell
	*exec.Cmd
	bench  *sim.Bench
	trip   *sim.Trip
	notify *net.UnixConn
}

func startService(t *testing.T, broker string) *service {
	t.Helper()
	s, scene, m := newShell(t), sim.Campus(site, 200, 1), sim.Exact(sim.Cart())
	t.Chdir(s.dir) // keeps the sockets' paths short
	setup := scene.Setup(m, "drive")
	setup.Fleet, setup.Broker = "test", broker
	notify, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: "notify"})
	bench, noBench := sim.Listen(sim.SocketFile)
	if err := errors.Join(err, noBench, setup.Write(s.dir)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { notify.Close(); bench.Close() })
	cmd := s.command("run", "--config", sim.ConfigFile)
	cmd.Env, cmd.Stderr = append(cmd.Env, "NOTIFY_SOCKET=notify", "WATCHDOG_USEC=1000000", runtimeDir+"="+s.dir), t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return &service{s, cmd, bench, sim.NewTrip(m, scene.Course, sim.Usual(), sim.Epoch, 1), notify}
}

// hears returns what the daemon says before something.
func (s *service) hears(want string) (before string) {
	s.Helper()
	message := make([]byte, 4096)
	if err := s.notify.SetDeadline(time.Now().Add(20 * time.Second)); err != nil {
		s.Fatal(err)
	}
	for {
		n, err := s.notify.Read(message)
		if err != nil {
			s.Fatalf("never %s after %q: %v", want, before, err)
		}
		if strings.HasPrefix(string(message[:n]), want) {
			return before
		}
		before += string(message[:n]) + "\n"
	}
}

func (s *service) ticks(armed bool) {
	s.Helper()
	r := s.trip.Sense()
	r.Armed = armed
	if answer, err := s.bench.Exchange(r); err != nil || (answer.Throttle != nil) != armed {
		s.Fatalf("%+v, %v", answer, err)
	}
	s.trip.Step(sim.Parked)
}

func (s *service) signal(signal syscall.Signal) {
	s.Helper()
	if err := s.Process.Signal(signal); err != nil {
		s.Fatal(err)
	}
}

func (s *service) exits(want int) {
	s.Helper()
	s.hears("STOPPING=1")
	if _ = s.Wait(); s.ProcessState.ExitCode() != want {
		s.Errorf("%v, want exit status %d", s.ProcessState, want)
	}
}

func TestOnlyTicksFeedTheWatchdog(t *testing.T) {
	s := startService(t, "")
	if said := s.hears("READY=1") + s.hears("WATCHDOG_USEC=0"); strings.Contains(said, "WATCHDOG=1") {
		t.Errorf("before any tick, it said %q", said)
	}
	s.ticks(false)
	s.hears("WATCHDOG_USEC=1000000")
	s.hears("WATCHDOG=1")
	s.hears("WATCHDOG_USEC=0")
	s.signal(syscall.SIGUSR1)
	s.exits(0)
	if health := s.read("health.json"); !strings.Contains(health, `"guard":"disarmed"`) {
		t.Error(health)
	}
}

func TestAnArmedDaemonNeitherStopsNorRestartsOnRequest(t *testing.T) {
	broker := brokertest.Start(t)
	status := broker.Watch("roadforce/v1/test/vehicle/cart/status")
	s := startService(t, broker.URL())
	s.ticks(false)
	s.ticks(true)
	s.hears("STATUS=armed")
	s.signal(syscall.SIGUSR1)
	s.signal(syscall.SIGUSR2)
	s.hears("STATUS=armed; it restarts")
	s.ticks(true)
	s.ticks(false)
	s.exits(tryAgain)

	build := strings.TrimPrefix(strings.TrimSpace(s.run("--version")), "roadforce ")
	if got := string(status.Next().Payload); build == "" || got != `{"status":"online","version":"`+build+`"}` {
		t.Errorf("the build is %q, and the status %s", build, got)
	}
}

func TestABadConfigIsFatal(t *testing.T) {
	s := newShell(t)
	s.write("a.toml", "[vehicle]\nid = 'a'\nmass_kg = 1\n[rig]\nsocket = 's'\n[control]\nroute = 'none.csv'")
	for _, config := range []string{"a.toml", "none.toml"} {
		cmd := s.command("run", "--config", config)
		if _ = cmd.Run(); cmd.ProcessState.ExitCode() != badConfig {
			t.Errorf("%s: %v", config, cmd.ProcessState)
		}
	}
}

func TestThePackagesConfigAndManual(t *testing.T) {
	s := newShell(t)
	path, err := filepath.Abs("../../systemd/roadforce.toml")
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, s.run("check", "--config-only", "--config", path), "in observe mode")
	wantLines(t, s.run("manual"), `^\.SS roadforce run `, `^\.SS roadforce map profile `, `^\\fB\\-\\-wheels\\-off\\-ground`)
}
