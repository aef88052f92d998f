package fleet

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"roadforce/mechanisms/road"
)

// limit is what one sender may send of one kind.
type limit struct {
	size int // bytes in a message
	// Live messages may come at a rate, after a burst. Each counts for its bytes and messageCost.
	rate, burst int
}

const messageCost = 1 << 10

// limitOf is far above what a vehicle sends, even on a rig that runs hundreds of times faster than a real one.
// What a backlog loses to it is asked for again by name.
var limitOf = map[kind]limit{
	kindExperience: {road.MaxBytes, 1 << 20, 16 << 20},
	kindHoldings:   {road.MaxBytes, 256 << 10, 4 << 20},
	kindHazard:     {road.MaxHazardBytes, 512 << 10, 4 << 20},
	kindContext:    {1 << 10, 20 << 10, 200 << 10},
	kindForget:     {1 << 10, 2 << 10, 20 << 10},
	// These two are limited once they have been read, so that no flood hides a stop or an echo.
	kindCommand: {size: 1 << 10},
	kindSync:    {size: 1 << 10},
}

// mostSenders is how many have an allowance of their own. Any more share one.
const mostSenders = 4096

// limits checks messages before any work is spent on them.
type limits struct {
	allowances map[sender]*rate.Limiter
	since      time.Time
}

type sender struct {
	kind    kind
	vehicle string
}

var errTooFast = errors.New("its sender is over the limit on rate")

// admit does not limit the rate of retained messages, which come only when asked for, or of the vehicle's own echoes.
func (ls *limits) admit(l *letter, self string, now time.Time) error {
	limit := limitOf[l.kind]
	if len(l.payload) > limit.size { // it may have been clipped, so its size is not known
		return fmt.Errorf("over the limit of %d bytes", limit.size)
	}
	if l.retained || limit.rate == 0 || l.vehicle == self && l.kind != kindHazard {
		return nil
	}
	if ls.allowances == nil || len(ls.allowances) >= mostSenders && now.Sub(ls.since) > time.Minute {
		ls.allowances, ls.since = map[sender]*rate.Limiter{}, now
	}
	from := sender{l.kind, l.vehicle}
	if ls.allowances[from] == nil && len(ls.allowances) >= mostSenders {
		from.vehicle = ""
	}
	if ls.allowances[from] == nil {
		ls.allowances[from] = rate.NewLimiter(rate.Limit(limit.rate), limit.burst)
	}
	if !ls.allowances[from].AllowN(now, int(l.cost())) {
		return errTooFast
	}
	return nil
}
