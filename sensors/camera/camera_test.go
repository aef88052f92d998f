package camera

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// save writes a picture of one shade, in colour.
func save(t *testing.T, path string, shade uint8) {
	t.Helper()
	picture := image.NewRGBA(image.Rect(0, 0, 48, 32))
	draw.Draw(picture, picture.Rect, image.NewUniform(color.Gray{Y: shade}), image.Point{}, draw.Src)
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	if !strings.HasSuffix(path, ".png") {
		file.Reset()
		err = jpeg.Encode(&file, picture, nil)
	}
	if err = errors.Join(err, os.WriteFile(path, file.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// shades returns that of each picture, to the nearest ten.
func shades(path string, rate float64) (tens []int, err error) {
	source, err := Open(path, rate)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	for {
		picture, err := source.Next()
		if errors.Is(err, io.EOF) {
			return tens, nil
		} else if err != nil {
			return tens, err
		}
		tens = append(tens, (int(picture.GrayAt(20, 20).Y)+5)/10)
	}
}

func TestAFolderIsInTheOrderOfItsNames(t *testing.T) {
	for _, names := range [][]string{
		{"0008.jpg", "0009.JPG", "0010.png"},
		{"frame 9.jpg", "frame 10.jpeg", "frame 100.png"},
		{"10f.jpg", "9a1.jpg", "b.jpg"},
	} {
		dir := t.TempDir()
		for i, name := range append(names, "._0.jpg", "notes.txt") {
			save(t, filepath.Join(dir, name), uint8(10+10*i))
		}
		if got, err := shades(dir, 0); err != nil || !slices.Equal(got, []int{1, 2, 3}) {
			t.Errorf("%q: %v, %v", names, got, err)
		}
	}
}

func TestWhatIsNoVideoIsRefusedByName(t *testing.T) {
	var huge bytes.Buffer
	if err := jpeg.Encode(&huge, image.NewGray(image.Rect(0, 0, 0x107, 0x109)), nil); err != nil {
		t.Fatal(err)
	}
	for want, content := range map[string][]byte{
		"0.jpg: not a JPEG":        []byte("<html>"),
		"0.jpg: a damaged picture": huge.Bytes()[:300],
		"65287 by 65289 pixels":    bytes.Replace(huge.Bytes(), []byte{1, 9, 1, 7}, []byte{255, 9, 255, 7}, 1),
	} {
		dir := t.TempDir()
		if _, err := shades(dir, 0); err == nil || !strings.Contains(err.Error(), dir+" has no pictures") {
			t.Error("an empty folder:", err)
		}
		if err := os.WriteFile(filepath.Join(dir, "0.jpg"), content, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := shades(dir, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := shades(os.DevNull, 0); err == nil || !strings.Contains(err.Error(), "camera") {
		t.Error("a device that is no camera:", err)
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := shades("camera.go", 0); err == nil || !strings.Contains(err.Error(), "needs ffmpeg, which is not installed") {
		t.Error("with no ffmpeg:", err)
	}
}

func TestAVideoFile(t *testing.T) {
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		t.Skip("ffmpeg is not installed")
	}
	t.Chdir(t.TempDir())
	var all []int
	for i := range 20 {
		save(t, fmt.Sprintf("%d.png", i), uint8(20+10*i))
		all = append(all, 2+i)
	}
	// A phone's frames are unevenly timed, and a name may look like an option or a protocol.
	const name = "-y concat:a.mkv"
	if out, err := exec.CommandContext(t.Context(), "ffmpeg", "-r", "20", "-i", "%d.png", "-vf", "setpts='PTS+gte(N,10)/TB'", "-c:v", "ffv1", "file:"+name).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if got, err := shades(name, 0); err != nil || !slices.Equal(got, all) {
		t.Errorf("each frame: %v, %v", got, err)
	}
	if got, err := shades(name, 5); err != nil || len(got) != 10 || got[4] != 11 {
		t.Errorf("five a second, for two seconds: %v, %v", got, err)
	}
	whole, _ := os.ReadFile(name)
	if err := os.WriteFile("cut.mkv", whole[:len(whole)-200], 0o644); err != nil {
		t.Fatal(err)
	}
	for path, damaged := range map[string]bool{name: false, "cut.mkv": true} {
		video, err := openVideo(path, 0)
		for err == nil {
			_, err = video.Next()
		}
		if !errors.Is(err, io.EOF) || (video.Damage() != "") != damaged {
			t.Errorf("%s: %v, %q", path, err, video.Damage())
		}
	}
	if err := os.WriteFile("trip.mp4", []byte("time,lat,lon\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := shades("trip.mp4", 0); err == nil || !strings.Contains(err.Error(), "trip.mp4: ffmpeg cannot read it") {
		t.Error("no video:", err)
	}
}

func TestRawFrames(t *testing.T) {
	frames := map[string]string{"GREY": "ab..cd..", "YUYV": "aUbVcUdV", "UYVY": "UaVb..UcVd..", "NV12": "abcdUV", "YU12": "ab..cd..U.V."}
	for _, l := range layouts {
		l.width, l.height = 2, 2
		if picture, err := l.grey([]byte(frames[l.code])); err != nil || string(picture.Pix) != "abcd" {
			t.Errorf("%s: %v, %v", l.code, picture, err)
		}
		for _, size := range []int{0, 3, 5000} {
			if _, err := l.grey(make([]byte, size)); err == nil {
				t.Errorf("%s took a frame of %d bytes", l.code, size)
			}
		}
	}
}
