package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"roadforce/actuators"
	"roadforce/daemon/hardware"
)

// fault is something wrong that an operator can put right. Codes are part of the MQTT interface.
type fault struct {
	Code     string
	Severity severity
	Remedy   string
}

type severity string

const (
	// degraded vehicles still drive, but learn or share less.
	degraded severity = "degraded"
	// halted vehicles will not drive.
	halted severity = "halted"
)

// Every fault that the daemon can report, but for those of its parts.
var (
	rigDown      = fault{"rig_down", halted, "Start the rig, and check [rig] socket."}
	badFrame     = fault{"bad_frame", degraded, "Send one JSON object a line, with a numeric t."}
	armedAtStart = fault{"armed_at_start", halted, "Switch the arming input off, then on."}
	guardTripped = fault{"guard_tripped", halted, "Put the cause right, then disarm and arm again."}
	overridden   = fault{"overridden", halted, "Let go of the controls, then disarm and arm again."}
	noSpeed      = fault{"no_speed", halted, "Check the wheel sensor, then disarm and arm again."}
	noPosition   = fault{"no_position", halted, "Wait for a fix, or check the receiver and its antenna, or the camera."}
	offRoute     = fault{"off_route", halted, "Disarm, put the vehicle on its route facing forward, and arm again."}
	noTarget     = fault{"no_target", halted, "Set [control] route, or send a target speed at least once a second."}
	tooSteep     = fault{"too_steep", halted, "Lighten the vehicle or take it off the slope, then disarm and arm again."}

	driveCut         = fault{"drive_cut", degraded, "Check the motor's supply and its controller, or put the vehicle in gear."}
	peerDistrusted   = fault{"peer_distrusted", degraded, "Check that vehicle's sensors and spec. It is trusted again once a pass of it is sound; [map] exclude bans it."}
	notRealTime      = fault{"not_real_time", degraded, hardware.RealTimeRemedy}
	missedTicks      = fault{"missed_ticks", degraded, "Allow real-time priority, free some CPU, or lower [control] rate_hz."}
	keeperDown       = fault{"keeper_down", degraded, "Look for the cause in the log. It is started again by itself."}
	wheelDoubted     = fault{"wheel_doubted", degraded, "Stop, and check the wheel sensor and its cable."}
	fitFailed        = fault{"fit_failed", degraded, "Report this fault, with the map's file. The vehicle drives without the map."}
	cameraFailed     = fault{"camera_failed", degraded, hardware.CameraRemedy}
	careFailed       = fault{"care_failed", degraded, "Report this fault, with the map's file. The vehicle keeps the rules that it had."}
	placesLost       = fault{"places_lost", degraded, "Free space on the disk of [map] dir, or repair it."}
	noEngine         = fault{"no_engine", degraded, "Describe the engine in [vehicle], or measure its power."}
	mapDistrusted    = fault{"map_distrusted", degraded, "The road has changed, or a spec is wrong: check this vehicle's and its peers'."}
	learnerBehind    = fault{"learner_behind", degraded, "Free some CPU, or raise [map] cell_m."}
	experienceLost   = fault{"experience_lost", degraded, "Check the sensor or the disk that the detail names."}
	brokerDown       = fault{"broker_down", degraded, "Check the network and [fleet] broker. Experiences wait in the map until then."}
	duplicateID      = fault{"duplicate_id", degraded, "Give each vehicle its own [vehicle] id."}
	forgetIncomplete = fault{"forget_incomplete", degraded, "Run roadforce forget for that vehicle again. If it was never to be forgotten, exclude the peer that says so."}

	storeUnavailable = fault{"store_unavailable", degraded, "Repair or move aside [map] dir, and restart. Until then the map is kept in memory."}
	storeWriteFailed = fault{"store_write_failed", degraded, "Free space on the disk of [map] dir."}
	storeCorrupt     = fault{"store_corrupt", degraded, "Check the disk, and restart to clear this. What was sound has been kept, and the fleet restores the rest."}
	storeUntidy      = fault{"store_untidy", degraded, "Free as much space on the disk of [map] dir as the map takes, so that it can be rewritten."}

	recordFailed = fault{"record_failed", degraded, "Free space on the disk of [record] dir, or repair it. Recording resumes by itself."}
	recordBehind = fault{"record_behind", degraded, "Put [record] dir on a faster disk."}
)

// partFault is that of a sensor or an output, such as wheel_failed.
func partFault(s hardware.Status) fault {
	if s.Vital {
		return fault{s.Name + "_failed", halted, s.Remedy}
	}
	return fault{s.Name + "_failed", degraded, s.Remedy}
}

// trips explains each cause for which the guard stops a vehicle.
var trips = map[actuators.Cause]string{
	actuators.BadInput:    "a frame could not be read, or the controller gave no number",
	actuators.NoSpeed:     "nothing measured the speed",
	actuators.NoTarget:    "the live target stopped coming",
	actuators.LostSignal:  "the arming input, a pedal or the stick went silent",
	actuators.Overspeed:   "the vehicle went well above its target",
	actuators.Stalled:     "the control loop did not run for too long",
	actuators.FailedWrite: "an output did not take its command",
	actuators.Commanded:   "an operator sent a stop",
	actuators.Shutdown:    "the daemon is stopping",
}

// activeFault is a fault with its cause.
type activeFault struct {
	Code     string   `json:"code"`
	Severity severity `json:"severity"`
	Remedy   string   `json:"remedy"`
	Detail   string   `json:"detail"`
}

// faults is the set of active faults. It is safe for concurrent use, and is not for the loop's tick.
type faults struct {
	log    *slog.Logger
	mu     sync.Mutex
	active map[string]activeFault // by code
	others []activeFault          // those of the loop's process, which has logged them
}

func newFaults(log *slog.Logger) *faults { return &faults{log: log, active: map[string]activeFault{}} }

// set raises a fault with its cause, or clears it if there is none. It logs only changes.
func (fs *faults) set(f fault, cause error) {
	fs.mu.Lock()
	_, was := fs.active[f.Code]
	if cause == nil {
		delete(fs.active, f.Code)
	} else {
		fs.active[f.Code] = activeFault{f.Code, f.Severity, f.Remedy, cause.Error()}
	}
	fs.mu.Unlock()

	switch {
	case cause != nil && !was:
		level := map[severity]slog.Level{degraded: slog.LevelWarn, halted: slog.LevelError}[f.Severity]
		fs.log.Log(context.Background(), level, f.Code, "detail", cause, "remedy", f.Remedy)
	case cause == nil && was:
		fs.log.Info(f.Code + " cleared")
	}
}

// mirror takes the faults of the loop's process.
func (fs *faults) mirror(others []activeFault) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.others = others
}

// list returns the active faults in the order of their codes.
func (fs *faults) list() []activeFault {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	list := append(slices.AppendSeq([]activeFault{}, maps.Values(fs.active)), fs.others...)
	slices.SortStableFunc(list, func(a, b activeFault) int { return cmp.Compare(a.Code, b.Code) })
	return list
}
