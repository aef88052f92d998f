//go:build !linux

package camera

import "fmt"

func openDevice(path string) (Source, error) {
	return nil, fmt.Errorf("%s: cameras are read only on Linux", path)
}
