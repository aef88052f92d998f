package logs

import (
	"bufio"
	"crypto/sha256"
	"hash"

	"roadforce/sensors/table"
)

// identity hashes the digits of every number in a file, in every column, used or not. Zeros,
// decimal marks and words are left out, since spreadsheets rewrite those.
type identity struct {
	hash hash.Hash
	out  *bufio.Writer
}

func newIdentity() identity {
	h := sha256.New()
	return identity{h, bufio.NewWriter(h)}
}

func (id identity) add(r *table.Reader) {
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
	_, _ = id.out.Write(append(digits, '\n')) // writing to a hash cannot fail
}

func (id identity) sum() (sum [sha256.Size]byte) {
	_ = id.out.Flush()
	id.hash.Sum(sum[:0])
	return sum
}
