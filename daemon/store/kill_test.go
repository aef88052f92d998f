package store

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"roadforce/mechanisms/road"
)

const victimDir = "ROADFORCE_TEST_VICTIM"

func numberedPass(t *testing.T, n int) *road.Experience {
	t.Helper()
	return pass{vehicle: fmt.Sprint("van", n/40), tile: east(n % 40), lap: n, samples: 5 + n%7*20}.make(t)
}

// writeUntilKilled stores numbered passes, and prints the number of each once it is on the disk.
// It spends nearly all of its time in a flush or a rewrite.
func writeUntilKilled(t *testing.T, dir string, first int) {
	t.Helper()
	s := open(t, dir)
	fmt.Println(first - 1)
	for n := first; n < first+1000; n++ {
		record(t, s, numberedPass(t, n))
		must(t, s.Flush())
		if fmt.Println(n); n%5 == 0 {
			must(t, s.rewrite(context.Background(), nil))
		}
	}
}

func TestKillsInMidWriteLeaveAStoreThatOpensWhole(t *testing.T) {
	if dir := os.Getenv(victimDir); dir != "" {
		first, _ := strconv.Atoi(os.Getenv(victimDir + "_FIRST"))
		writeUntilKilled(t, dir, first)
		return
	}
	t.Parallel()
	dir, rng, stored := t.TempDir(), rand.New(rand.NewPCG(1, 0)), []*road.Experience(nil)
	for kill := range 200 {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimDir+"="+dir, fmt.Sprint(victimDir, "_FIRST=", len(stored)), "GOMAXPROCS=1")
		out, err := victim.StdoutPipe()
		must(t, err)
		must(t, victim.Start())
		lines := bufio.NewScanner(out)
		lines.Scan()
		time.Sleep(time.Duration(rng.Int64N(int64(8 * time.Millisecond))))
		must(t, victim.Process.Kill())
		for more := true; more; more = lines.Scan() {
			n, err := strconv.Atoi(lines.Text())
			if err != nil {
				t.Fatalf("before kill %d: %s", kill, lines.Text())
			}
			if n == len(stored) {
				stored = append(stored, numberedPass(t, n))
			}
		}
		if victim.Wait() == nil {
			t.Fatal("it was not killed")
		}

		s, err := OpenReadOnly(dir)
		must(t, err)
		must(t, s.pages("", func(records []entry) error {
			for _, r := range records {
				if r.body() == nil {
					return corrupt(r.Key)
				}
			}
			return nil
		}))
		outbox := s.outbox(outboxes)
		for _, e := range stored {
			if s.records.get(experienceKey(e)) == nil || outbox[experienceKey(e)] == "" {
				t.Fatalf("kill %d lost pass %d of %d", kill, e.Part, len(stored))
			}
		}
		must(t, s.Close())
	}
	if t.Logf("%d passes were stored", len(stored)); len(stored) == 0 {
		t.Error("no write was ever completed")
	}
}
