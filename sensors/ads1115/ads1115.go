// Package ads1115 measures voltages with the Texas Instruments ADS1115, a four-input converter on I²C.
package ads1115

import (
	"encoding/binary"
	"errors"
	"time"

	"periph.io/x/conn/v3/i2c"

	"roadforce/sensors"
)

const (
	// Address is the chip's with its ADDR pin at ground.
	Address = 0x48
	// FullScale is the widest range, in volts. It still resolves 0.2 mV.
	FullScale = 6.144
)

const (
	conversionRegister, configRegister = 0, 1

	idle          = 1 << 15 // written, it starts a conversion
	againstGround = 1 << 14 // the input's number follows in two bits; a gain of 0 is FullScale
	singleShot    = 1 << 8
	fastest       = 7 << 5 // 860 a second
	noComparator  = 3

	conversion = 1200 * time.Microsecond
)

// Measure converts one input, from 0 to 3. The chip has one converter, so calls for the same
// chip must not overlap.
func Measure(dev *i2c.Dev, input int) (sensors.Sample, error) {
	config := idle | againstGround | uint16(input)<<12 | singleShot | fastest | noComparator
	if err := dev.Tx(binary.BigEndian.AppendUint16([]byte{configRegister}, config), nil); err != nil {
		return sensors.Sample{}, err
	}
	began := sensors.Now()
	// Until the chip is idle again, it holds the result for another input.
	for range 5 {
		time.Sleep(conversion)
		switch status, err := read(dev, configRegister); {
		case err != nil:
			return sensors.Sample{}, err
		case status|idle != config:
			return sensors.Sample{}, errors.New("the chip lost its settings: it was reset, is shared, or is no ADS1115")
		case status&idle != 0:
			code, err := read(dev, conversionRegister)
			return sensors.Sample{V: float64(int16(code)) * FullScale / (1 << 15), Time: began}, err
		}
	}
	return sensors.Sample{}, errors.New("the ADS1115 never finished its conversion")
}

func read(dev *i2c.Dev, register byte) (uint16, error) {
	var data [2]byte
	err := dev.Tx([]byte{register}, data[:])
	return binary.BigEndian.Uint16(data[:]), err
}
