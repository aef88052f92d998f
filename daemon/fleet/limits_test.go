package fleet

import (
	"fmt"
	"testing"
	"time"
)

func TestOneSendersFloodCostsNobodyElse(t *testing.T) {
	var ls limits
	now, payload := time.Unix(0, 0), make([]byte, 7<<10)
	admitted := func(k kind, from string, n int, retained bool) (admitted int) {
		for range n {
			if ls.admit(&letter{address: address{kind: k, slot: slot{vehicle: from}}, payload: payload, retained: retained}, "cart", now) == nil {
				admitted++
			}
		}
		return admitted
	}
	got := []int{admitted(kindExperience, "van", 5000, false), admitted(kindExperience, "van", 5000, true), admitted(kindHazard, "van", 10, false), admitted(kindExperience, "bus", 10, false)}
	now = now.Add(time.Second)
	if got = append(got, admitted(kindExperience, "van", 5000, false), admitted(kindContext, "weather", 1, true)); fmt.Sprint(got) != "[2048 5000 10 10 128 0]" {
		t.Errorf("admitted %v", got)
	}
	madeUp := 0
	for i := range 20 * mostSenders {
		madeUp += admitted(kindExperience, fmt.Sprint(i), 1, false)
	}
	if madeUp > mostSenders+2048 || len(ls.allowances) > mostSenders+1 || admitted(kindExperience, "bus", 10, false) != 10 {
		t.Errorf("made-up ids got %d through, and %d allowances are kept", madeUp, len(ls.allowances))
	}
}
