package camera

import (
	"fmt"
	"image"
)

// layout is where a camera's raw frame has its brightness. See "Image Formats" in the kernel's V4L2 manual.
type layout struct {
	code string
	// Brightness is every step'th byte from the first, in some thirds of the frame.
	first, step, thirds int
	width, height       int
}

// layouts are in order of preference. Every USB camera of the video class has one of them.
var layouts = []layout{
	{code: "GREY", step: 1, thirds: 3},
	{code: "YUYV", step: 2, thirds: 3},
	{code: "UYVY", first: 1, step: 2, thirds: 3},
	{code: "NV12", step: 1, thirds: 2},
	{code: "YU12", step: 1, thirds: 2},
}

// grey copies the brightness out of a frame, whose lines may be padded.
func (l *layout) grey(frame []byte) (*image.Gray, error) {
	const padding = 256 // bytes: the coarsest alignment that drivers ask for
	stride := len(frame) * l.thirds / 3 / l.height
	if spare := stride - l.step*l.width; spare < 0 || spare >= padding {
		return nil, fmt.Errorf("a frame of %d bytes is not %s at %d by %d", len(frame), l.code, l.width, l.height)
	}
	picture := image.NewGray(image.Rect(0, 0, l.width, l.height))
	for y := range l.height {
		for x := range l.width {
			picture.Pix[y*l.width+x] = frame[y*stride+x*l.step+l.first]
		}
	}
	return picture, nil
}
