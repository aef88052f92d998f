package record

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// folder holds one vehicle's recordings, among any other files.
type folder struct {
	dir, vehicle string
	budget       int64
}

// fileSize is the most that one file holds. Making room for it costs at most an eighth of the
// recordings, and a spreadsheet can still open it.
func (f folder) fileSize() int64 { return min(f.budget/8, 64e6) }

// mark is a recording's first line. It holds the file's name, so a copy is not taken for the original.
func mark(name string) string { return "# roadforce recording " + name + "\n" }

// recording is a file that is named as this vehicle's are. Numbers give their order, since clocks jump.
type recording struct {
	name   string
	number int
	size   int64
	ours   bool
}

// create deletes the oldest recordings until a whole file fits in the budget, and opens one
// for rows from time t on. It also returns the line that the file must start with.
func (f folder) create(t float64) (file *os.File, firstLine string, err error) {
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return nil, "", err
	}
	found, err := f.list()
	if err != nil {
		return nil, "", err
	}
	number, used := 1, f.fileSize()
	for _, r := range slices.Backward(found) {
		if number = max(number, r.number+1); !r.ours {
			continue
		}
		if used += r.size; used > f.budget {
			if err := os.Remove(filepath.Join(f.dir, r.name)); err != nil {
				return nil, "", err
			}
		}
	}
	name := fmt.Sprintf("%s-%06d-%s.csv", f.vehicle, number, time.Unix(int64(t), 0).UTC().Format("20060102T150405Z"))
	file, err = os.OpenFile(filepath.Join(f.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	return file, mark(name), err
}

// list returns the oldest first.
func (f folder) list() (found []recording, err error) {
	entries, err := os.ReadDir(f.dir)
	pattern := regexp.MustCompile(`^` + regexp.QuoteMeta(f.vehicle) + `-(\d{6,9})-\d+T\d{6}Z\.csv$`)
	for _, entry := range entries {
		match := pattern.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		r := recording{name: entry.Name()}
		r.number, _ = strconv.Atoi(match[1]) // nine digits always fit
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			r.size, r.ours = info.Size(), f.marked(r.name)
		}
		found = append(found, r)
	}
	slices.SortFunc(found, func(a, b recording) int { return cmp.Compare(a.number, b.number) })
	return found, err
}

func (f folder) marked(name string) bool {
	file, err := os.Open(filepath.Join(f.dir, name))
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(mark(name)))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == mark(name)
}
