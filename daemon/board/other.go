//go:build !linux

package board

import (
	"errors"
	"net"
	"time"

	"periph.io/x/conn/v3/i2c"

	"roadforce/actuators"
	"roadforce/config"
	"roadforce/sensors"
)

var errNotLinux = errors.New("this needs Linux")

func (Local) I2C(int) (i2c.BusCloser, error)                    { return nil, errNotLinux }
func (Local) Inputs(bool, ...config.Pin) (sensors.Lines, error) { return nil, errNotLinux }
func (Local) Output(config.Pin) (actuators.Channel, error)      { return nil, errNotLinux }
func (Local) Find(config.Pin) (string, error)                   { return "", errNotLinux }
func (Local) CAN(string) (net.Conn, error)                      { return nil, errNotLinux }
func (Local) Epoch() sensors.Value                              { return sensors.Value{} }
func (Local) SetRealTime(bool) error                            { return errNotLinux }
func (Local) SleepUntil(t float64)                              { time.Sleep(sensors.Duration(t - sensors.Now())) }
