package board

import (
	"fmt"
	"net"

	"go.einride.tech/can/pkg/socketcan"
	"golang.org/x/sys/unix"
	"periph.io/x/conn/v3/i2c"
	periph "periph.io/x/host/v3/sysfs"

	"roadforce/sensors"
)

// I2C implements Board. It goes to periph's driver directly, because host.Init maps /dev/mem
// and opens every GPIO chip, yet reports no error when it finds no bus.
func (Local) I2C(bus int) (i2c.BusCloser, error) {
	path := fmt.Sprintf("/dev/i2c-%d", bus)
	if err := unix.Access(path, unix.R_OK|unix.W_OK); err != nil { // periph's errors keep only the text
		return nil, explain(path, err, "Enable I²C and load i2c-dev; i2cdetect -l lists the buses for i2c_bus.", "i2c")
	}
	opened, err := periph.NewI2C(bus)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// CAN implements Board.
func (Local) CAN(name string) (net.Conn, error) {
	if link, err := net.InterfaceByName(name); err != nil || link.Flags&net.FlagUp == 0 {
		return nil, sensors.Trouble{
			Cause:  fmt.Sprintf("the interface %s is missing or down", name),
			Remedy: fmt.Sprintf("Bring it up, as with: ip link set %s up type can bitrate 500000", name),
		}
	}
	return socketcan.Dial("can", name)
}
