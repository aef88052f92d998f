package daemon

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"roadforce/config"
	"roadforce/daemon/fleet"
	"roadforce/daemon/store"
	"roadforce/mechanisms/care"
	"roadforce/mechanisms/geo"
	"roadforce/mechanisms/imitation"
	"roadforce/mechanisms/road"
)

// keeper is all of the daemon but its loop: whatever touches the disk or the network, or
// makes garbage. It knows the loop only by its queues.
type keeper struct {
	workshop
	lockstep *lockstep
	eye      *eye // nil with no camera

	learning, sharing, serving sync.WaitGroup
	recorded                   func()
	finish                     func() // ends the sharing
	dismiss                    func() // ends the serving
}

// about is what a keeper is told of this run.
type about struct {
	Version, Dir string
	// Routed says that a route gives the speeds.
	Routed bool
}

// noticeboard is where the keeper's goroutines leave their latest for one another.
type noticeboard struct {
	report   atomic.Pointer[tick]         // the reporter
	chart    atomic.Pointer[chart]        // the learner
	wanted   atomic.Pointer[[]geo.Tile]   // the learner
	warnings atomic.Pointer[warnings]     // the learner
	context  atomic.Pointer[road.Context] // the learner
	advice   atomic.Pointer[care.Advice]  // the learner
	lessons  atomic.Pointer[care.Lessons] // the tutor
	recorded atomic.Bool                  // the learner, when the store has an experience that nobody else has
	unsent   atomic.Int64                 // the janitor
	tidied   atomic.Bool                  // the janitor, after its first round
}

func latest[T any](p *atomic.Pointer[T]) (value T) {
	if v := p.Load(); v != nil {
		return *v
	}
	return value
}

// workshop is what the keeper's goroutines share.
type workshop struct {
	cfg    *config.Config
	about  about
	queues *queues
	db     *store.Store
	peers  exchange
	faults *faults
	board  noticeboard
}

// startKeeper takes the route and the policy, if there are any.
func startKeeper(cfg *config.Config, route *geo.Route, policy *imitation.Policy, q *queues, faults *faults, about about) (*keeper, error) {
	db, err := openStore(cfg.Map.Dir, faults)
	if err != nil {
		return nil, err
	}
	db.Shun(cfg.Map.Exclude)
	k := &keeper{workshop: workshop{cfg: cfg, about: about, queues: q, db: db, peers: alone{}, faults: faults}, recorded: func() {}}
	faults.log.Info("started", "vehicle", cfg.Vehicle.ID, "mode", cfg.Control.Mode, "version", about.Version)

	var link *fleet.Link
	if cfg.Fleet != nil {
		options := fleetOptions(cfg, db, faults.log)
		options.Version = about.Version
		link = fleet.New(options)
		k.peers = link
	}
	sharing, finish := context.WithCancel(context.Background())
	serving, dismiss := context.WithCancel(context.Background())
	k.finish, k.dismiss = finish, dismiss

	pacer := &pacer{workshop: &k.workshop}
	if policy != nil {
		pacer.follower = policy.Follow(rand.Float64)
	}
	if course := cfg.Course(route); course != nil {
		if missed := course.Misses(); missed != nil {
			faults.log.Warn("the route does not cross some of [care] places", "names", missed)
		}
		pacer.tutor = newTutor(&k.workshop, course)
		k.serving.Go(func() { pacer.tutor.run(serving) })
	}
	learner := newLearner(&k.workshop, pathOf(route), pacer)
	k.lockstep = &learner.lockstep
	k.learning.Go(learner.run)
	k.learning.Go(newReporter(&k.workshop).run)
	if cfg.Record != nil {
		k.recorded = startRecording(cfg, q.recording.ticks, faults)
	}
	k.serving.Go(func() { k.keepHouse(serving) })
	if cfg.Camera != nil {
		k.eye = newEye(newSpotter(&k.workshop, pathOf(route)))
		if k.learning.Go(func() { k.eye.run(q.watching.ticks) }); cfg.Camera.Path != "" {
			go k.eye.watch(serving) // a camera that hangs is not waited for
		}
	}
	if link != nil {
		k.sharing.Go(func() { link.Run(sharing) })
		go (&desk{workshop: &k.workshop, link: link}).run(serving) // a query that is under way is not waited for
	}
	return k, nil
}

// stop ends each part once the one that feeds it has ended, so nothing in flight is lost. With no
// farewell it only saves the map, and the process must exit, so that the broker reports it lost.
func (k *keeper) stop(farewell bool) {
	k.dismiss()
	k.queues.close()
	k.learning.Go(k.recorded)
	k.learning.Wait()
	if farewell {
		k.finish()
		k.sharing.Go(func() { _ = k.db.Flush() }) // while the broker is waited for; Close reports a fault
		k.sharing.Wait()
	}
	k.serving.Wait()
	if err := k.db.Close(); err != nil {
		k.faults.log.Error("the map was not saved", "error", err)
	}
	k.faults.log.Info("stopped")
}

// Access is how a config reaches its fleet.
func Access(f *config.Fleet) fleet.Access {
	return fleet.Access{Brokers: f.Brokers, Username: f.Username, Login: f.Login, Fleet: f.Name}
}

func fleetOptions(cfg *config.Config, db *store.Store, log *slog.Logger) fleet.Options {
	return fleet.Options{Access: Access(cfg.Fleet), Spec: cfg.Vehicle, Store: db, Site: cfg.Site, Log: log}
}
