// Package nmeatest writes what a receiver would send, for tests.
package nmeatest

import "fmt"

// Sentences gives each body its $, checksum and line end.
func Sentences(bodies ...string) (text string) {
	for _, body := range bodies {
		var sum byte
		for _, c := range []byte(body) {
			sum ^= c
		}
		text += fmt.Sprintf("$%s*%02X\r\n", body, sum)
	}
	return text
}
