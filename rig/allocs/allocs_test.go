package allocs

import (
	"runtime"
	"strings"
	"testing"
)

var kept *byte

func TestOneByteIsSeenAndANeighboursGarbageIsNot(t *testing.T) {
	if sites := Sites(func() { kept = new(byte) }); len(sites) != 1 || !strings.HasPrefix(sites[0], "1 in ") {
		t.Errorf("one allocation shows as %q", sites)
	}
	ask, garbage := make(chan struct{}, 1), make(chan []byte, 1)
	defer close(ask)
	go func() {
		for range ask {
			garbage <- make([]byte, 100)
		}
	}()
	if sites := Sites(func() {
		for ask <- struct{}{}; len(garbage) == 0; {
			runtime.Gosched()
		}
		<-garbage
	}); sites != nil {
		t.Errorf("another goroutine's allocation shows as %q", sites)
	}
}
