package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows long work on standard error: a bar on a terminal, and a line now and then
// anywhere else. Work that is done within a second shows nothing.
type progress struct {
	what        string
	done, total int64
	due         time.Time
	bar         *progressbar.ProgressBar
}

func newProgress(what string, total int64) *progress {
	return &progress{what: what, total: max(total, 1), due: time.Now().Add(time.Second)}
}

// newCount is for work whose size is not known.
func newCount(what string) *progress {
	return &progress{what: what, total: -1, due: time.Now().Add(time.Second)}
}

func (p *progress) add(n int64) {
	if p.done += n; p.total > 0 {
		p.done = min(p.done, p.total)
	}
	now := time.Now()
	if now.Before(p.due) {
		return
	}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		if p.total > 0 {
			fmt.Fprintf(os.Stderr, "%s: %d%%\n", p.what, 100*p.done/p.total)
		} else {
			fmt.Fprintf(os.Stderr, "%s: %d\n", p.what, p.done)
		}
		p.due = now.Add(2 * time.Second)
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(p.total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(p.what))
	}
	_ = p.bar.Set64(p.done) // a terminal that has gone is no reason to stop
	p.due = now.Add(100 * time.Millisecond)
}

// reach sets the share of the work that is done.
func (p *progress) reach(share float64) { p.add(int64(share*float64(p.total)) - p.done) }

// clear makes room for other output. A later add draws the bar again.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// sizeOf adds up the files' lengths. One that is missing is for its reader to report.
func sizeOf(paths ...string) (bytes int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
