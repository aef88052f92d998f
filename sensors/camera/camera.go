// Package camera gives grey pictures from a V4L2 camera, a folder of images or a video file.
package camera

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	_ "image/jpeg" // each of these registers a format
	_ "image/png"
	"io"
	"io/fs"
	"os"

	_ "golang.org/x/image/bmp" // and these
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// MaxPixels is more than any dash-cam or phone gives by default.
const MaxPixels = 64 << 20

// Source gives pictures in order.
type Source interface {
	// Next returns a picture that the caller may keep, or io.EOF after the last.
	Next() (*image.Gray, error)
	io.Closer
}

// Open takes a camera's device, a folder or a video file. Of a file it gives some pictures for each
// second, or each one if that is 0. Errors name the path.
func Open(path string, rate float64) (Source, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return openFolder(path)
	case info.Mode()&fs.ModeCharDevice != 0:
		return openDevice(path)
	default:
		return openVideo(path, rate)
	}
}

// Decode reads a JPEG, PNG, BMP, TIFF or WebP picture.
func Decode(data []byte) (*image.Gray, error) {
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch pixels := int64(size.Width) * int64(size.Height); {
	case errors.Is(err, image.ErrFormat):
		return nil, errors.New("not a JPEG, PNG, BMP, TIFF or WebP picture")
	case err == nil && (pixels == 0 || pixels > MaxPixels):
		return nil, fmt.Errorf("a picture of %d by %d pixels, and the limit is %d million", size.Width, size.Height, MaxPixels>>20)
	}
	var picture image.Image
	if err == nil {
		picture, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, fmt.Errorf("a damaged picture: %w", err)
	}
	switch p := picture.(type) {
	case *image.Gray:
		return p, nil
	case *image.YCbCr:
		return &image.Gray{Pix: p.Y, Stride: p.YStride, Rect: p.Rect}, nil
	}
	grey := image.NewGray(picture.Bounds())
	draw.Draw(grey, grey.Rect, picture, grey.Rect.Min, draw.Src)
	return grey, nil
}
