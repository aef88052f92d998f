package store

import (
	"testing"

	"roadforce/mechanisms/geo"
)

// tileSamples is a pass through a whole tile at 1 m cells.
const tileSamples = 430

// BenchmarkLap records laps of one tile, each of which supersedes an earlier one.
func BenchmarkLap(b *testing.B) {
	s := open(b, b.TempDir())
	for lap := 0; b.Loop(); lap++ {
		b.StopTimer()
		e := pass{lap: lap, samples: tileSamples}.make(b)
		b.StartTimer()
		record(b, s, e)
	}
}

// BenchmarkLargeMap uses a map of 1,000 km: one pass through each of 2,300 tiles.
func BenchmarkLargeMap(b *testing.B) {
	const tiles = 2300
	tile := func(i int) geo.Tile { return geo.Tile{Row: home.Row, Col: home.Col + int32(i%tiles)} }
	dir := b.TempDir()
	s := open(b, dir)
	for i := range tiles {
		receive(b, s, pass{tile: tile(i), samples: tileSamples}.make(b))
	}
	must(b, s.Close())

	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			must(b, open(b, dir).Close())
		}
	})
	b.Run("uncached tile", func(b *testing.B) {
		s := open(b, dir)
		for i := 0; b.Loop(); i++ {
			_, err := s.Tile(tile(i))
			must(b, err)
		}
	})
}
