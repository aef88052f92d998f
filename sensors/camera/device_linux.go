package camera

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"github.com/blackjack/webcam"
)

// device is a V4L2 camera.
type device struct {
	*webcam.Webcam
	path string
	layout
}

func openDevice(path string) (*device, error) {
	cam, err := webcam.OpenWithCloseOnExec(path)
	if err != nil {
		return nil, fmt.Errorf("open %s as a camera: %w", path, err)
	}
	d := &device{Webcam: cam, path: path}
	if err := d.start(); err != nil {
		cam.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func (d *device) start() error {
	offered := d.GetSupportedFormats()
	for _, d.layout = range layouts {
		code := webcam.PixelFormat(binary.LittleEndian.Uint32([]byte(d.code)))
		if _, ok := offered[code]; !ok {
			continue
		}
		// The library does not tell which size the driver has granted, so only one that is offered will do.
		d.width, d.height = smallest(d.GetSupportedFrameSizes(code))
		if _, _, _, err := d.SetImageFormat(code, uint32(d.width), uint32(d.height)); err != nil {
			return fmt.Errorf("ask for %s at %d by %d: %w", d.code, d.width, d.height, err)
		}
		const buffers = 4
		return errors.Join(d.SetBufferCount(buffers), d.StartStreaming())
	}
	return fmt.Errorf("the camera has no plain grey or YUV format, only %q", strings.Join(slices.Sorted(maps.Values(offered)), ", "))
}

// smallest returns the least size that is 320 pixels wide, or else the widest. Less is often a crop of the view.
func smallest(sizes []webcam.FrameSize) (width, height int) {
	const enough = 320
	width, height = 640, 480 // where the camera takes any size
	sizes = slices.DeleteFunc(sizes, func(s webcam.FrameSize) bool { return s.MinWidth == 0 || s.MinWidth != s.MaxWidth })
	slices.SortFunc(sizes, func(a, b webcam.FrameSize) int {
		return cmp.Or(cmp.Compare(a.MinWidth, b.MinWidth), cmp.Compare(a.MinHeight, b.MinHeight))
	})
	for _, s := range sizes {
		if width, height = int(s.MinWidth), int(s.MinHeight); width >= enough {
			break
		}
	}
	return width, height
}

// Next waits for a picture that is newer than the call, since those that have queued up are stale.
func (d *device) Next() (*image.Gray, error) {
	const patience = 2 // s; a camera is slow to give its first
	for d.WaitForFrame(0) == nil {
		if _, err := d.ReadFrame(); err != nil {
			return nil, fmt.Errorf("%s: %w", d.path, err)
		}
	}
	if err := d.WaitForFrame(patience); err != nil {
		return nil, fmt.Errorf("%s gave no picture for %d s: %w", d.path, patience, err)
	}
	frame, buffer, err := d.GetFrame()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	picture, err := d.grey(frame)
	if err = errors.Join(err, d.ReleaseFrame(buffer)); err != nil {
		return nil, fmt.Errorf("%s: %w", d.path, err)
	}
	return picture, nil
}
