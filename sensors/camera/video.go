package camera

import (
	"errors"
	"fmt"
	"image"
	"io"
	"os/exec"
	"strings"
)

// A video's pictures are shrunk to this, which is finer than any use of them.
const videoWidth, videoHeight = 256, 128

// Video is a file that ffmpeg decodes.
type Video struct {
	path      string
	ffmpeg    *exec.Cmd
	pixels    io.Reader
	complaint opening
	pictures  int
}

func openVideo(path string, rate float64) (*Video, error) {
	// With each frame a second apart and as many asked for, none is dropped or doubled, however the camera timed them.
	timing, out := "setpts=N/TB", "1"
	if rate > 0 {
		timing, out = fmt.Sprintf("fps=%g", rate), fmt.Sprint(rate)
	}
	v := &Video{path: path}
	// A playlist could otherwise send ffmpeg to the network.
	v.ffmpeg = exec.Command("ffmpeg", "-nostdin", "-v", "error", "-protocol_whitelist", "file", "-i", "file:"+path, "-map", "0:v:0",
		"-vf", fmt.Sprintf("%s,scale=%d:%d:flags=area", timing, videoWidth, videoHeight), "-r", out, "-pix_fmt", "gray", "-f", "rawvideo", "pipe:1")
	v.ffmpeg.Stderr = &v.complaint
	var err error
	if v.pixels, err = v.ffmpeg.StdoutPipe(); err == nil {
		err = v.ffmpeg.Start()
	}
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s: a video file needs ffmpeg, which is not installed; install it, or give a folder of the video's pictures", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// Next implements Source.
func (v *Video) Next() (*image.Gray, error) {
	picture := image.NewGray(image.Rect(0, 0, videoWidth, videoHeight))
	if _, err := io.ReadFull(v.pixels, picture.Pix); err == nil {
		v.pictures++
		return picture, nil
	}
	switch err := v.ffmpeg.Wait(); {
	case err != nil:
		return nil, fmt.Errorf("%s: ffmpeg cannot read it as a video: %q (%w)", v.path, v.Damage(), err)
	case v.pictures == 0:
		return nil, fmt.Errorf("%s has no pictures", v.path)
	}
	return nil, io.EOF
}

// Close implements Source.
func (v *Video) Close() error {
	if v.ffmpeg.ProcessState == nil {
		_ = v.ffmpeg.Process.Kill() // it may have just ended
		_ = v.ffmpeg.Wait()         // which says that it was killed
	}
	return nil
}

// Damage is ffmpeg's first complaint about the file, if it has any: it goes on past most. Call it after the last picture.
func (v *Video) Damage() string {
	line, _, _ := strings.Cut(string(v.complaint), "\n")
	return line
}

// opening keeps the start of what is written. A damaged file draws a complaint for each frame.
type opening []byte

func (o *opening) Write(text []byte) (int, error) {
	const most = 200
	*o = append(*o, text[:min(len(text), most-len(*o))]...)
	return len(text), nil
}
