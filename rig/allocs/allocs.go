// Package allocs lets a test hold code to making no garbage.
package allocs

import (
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// Sites runs f once to warm it up and then again, and returns where that allocated.
//
// testing.AllocsPerRun counts for the whole process, so it blames f for whatever the runtime's own
// goroutines do meanwhile. This reads each allocation's stack. It must not run beside another call.
func Sites(f func()) (sites []string) {
	f()
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	before := census()
	watched(f)
	after := census()
	for _, site := range slices.Sorted(maps.Keys(after)) {
		if n := after[site] - before[site]; n > 0 {
			sites = append(sites, fmt.Sprintf("%d in %s", n, site))
		}
	}
	return sites
}

//go:noinline
func watched(f func()) { f() }

// census counts the objects that were ever allocated under watched, by stack.
func census() map[string]int64 {
	runtime.GC() // the profile lags by a collection
	var records []runtime.MemProfileRecord
	n, complete := 0, false
	for !complete {
		records = make([]runtime.MemProfileRecord, n+100)
		n, complete = runtime.MemProfile(records, true)
	}
	marker, counts := runtime.FuncForPC(reflect.ValueOf(watched).Pointer()).Name(), map[string]int64{}
	for _, r := range records[:n] {
		var calls []string
		for frames, more := runtime.CallersFrames(r.Stack()), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			calls = append(calls, frame.Function)
		}
		if i := slices.Index(calls, marker); i >= 0 {
			counts[strings.Join(calls[:i], " < ")] += r.AllocObjects
		} else if len(r.Stack()) == len(r.Stack0) && strings.Contains(strings.Join(calls, " "), "roadforce/") { // too deep to tell
			counts[strings.Join(calls, " < ")] += r.AllocObjects
		}
	}
	return counts
}
