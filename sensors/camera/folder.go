package camera

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// MaxBytes is the largest file of one picture.
const MaxBytes = 256 << 20

var extensions = []string{".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"}

// Folder is the pictures in a folder, in the order of their names. It decodes a few ahead, on all cores.
type Folder struct {
	paths []string // of those that are not begun
	ahead []chan decoded
}

type decoded struct {
	picture *image.Gray
	err     error
}

func openFolder(dir string) (*Folder, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if name := e.Name(); !e.IsDir() && name[0] != '.' && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no pictures: no name in it ends in %s", dir, strings.Join(extensions, ", "))
	}
	f := &Folder{}
	for _, name := range numbered(names) {
		f.paths = append(f.paths, filepath.Join(dir, name))
	}
	return f, nil
}

var digits = regexp.MustCompile(`[0-9]+`)

// numbered puts 9.jpg before 10.jpg, if sorted names differ only in their numbers and extensions.
func numbered(names []string) []string {
	shape := func(name string) string {
		return digits.ReplaceAllString(strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name))), "0")
	}
	padded, first := map[string]string{}, shape(names[0])
	for _, name := range names {
		if shape(name) != first {
			return names
		}
		for _, number := range digits.FindAllString(name, -1) {
			padded[name] += fmt.Sprintf("%032s", number)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(padded[a], padded[b]) })
	return names
}

// Next implements Source.
func (f *Folder) Next() (*image.Gray, error) {
	for ; len(f.paths) > 0 && len(f.ahead) < 2*runtime.GOMAXPROCS(0); f.paths = f.paths[1:] {
		path, result := f.paths[0], make(chan decoded, 1)
		f.ahead = append(f.ahead, result)
		go func() {
			picture, err := readPicture(path)
			result <- decoded{picture, err}
		}()
	}
	if len(f.ahead) == 0 {
		return nil, io.EOF
	}
	next := <-f.ahead[0]
	f.ahead = f.ahead[1:]
	return next.picture, next.err
}

// Close implements Source.
func (*Folder) Close() error { return nil }

func readPicture(path string) (*image.Gray, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > MaxBytes) {
		return nil, fmt.Errorf("%s: a picture must be a file of at most %d MiB", path, MaxBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	picture, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return picture, nil
}
