package logs

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"

	"roadforce/sensors/can"
	"roadforce/sensors/table"
)

// identity hashes what a file recorded, used or not, and leaves out how it is laid out.
type identity struct {
	hash hash.Hash
	out  *bufio.Writer
}

func newIdentity() *identity {
	h := sha256.New()
	return &identity{h, bufio.NewWriter(h)}
}

// add takes bytes that are the same in any layout.
func (id *identity) add(record []byte) {
	_, _ = id.out.Write(record) // writing to a hash cannot fail
}

// addRow takes the digits of every number. Zeros, decimal marks and words are left out,
// since spreadsheets rewrite those.
func (id *identity) addRow(r *table.Reader) {
	digits := id.out.AvailableBuffer()
	for column := range r.Columns {
		text, _ := r.Text(column) // a cell that is missing adds nothing
		start := len(digits)
		for i, c := range text {
			if c >= '1' && c <= '9' || c == '-' && i == 0 && len(text) > 1 {
				digits = append(digits, c)
			} else if c != '0' && c != '.' && c != ',' {
				digits = digits[:start]
				break
			}
		}
		if len(digits) > start {
			digits = append(digits, ' ')
		}
	}
	id.add(append(digits, '\n'))
}

func (id *identity) addFrame(f can.Frame) {
	record := binary.BigEndian.AppendUint64(id.out.AvailableBuffer(), math.Float64bits(f.Time))
	record = append(binary.BigEndian.AppendUint32(record, f.ID), byte(len(f.Data)))
	id.add(append(record, f.Data...))
}

func (id *identity) sum() (sum [sha256.Size]byte) {
	_ = id.out.Flush()
	id.hash.Sum(sum[:0])
	return sum
}
