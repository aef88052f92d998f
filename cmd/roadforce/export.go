package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"roadforce/daemon"
)

func newMapExport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --config FILE",
		Short: "Print the whole map as GeoJSON or CSV",
		Long: `Print every road that the map knows, once for each direction that was driven. GeoJSON has a short
line for each cell, in the direction of travel, and CSV a row.`,
		Example: "  roadforce map export --config cart.toml >map.geojson",
		Args:    operands(0, 0),
	}
	load := contextFlags(cmd)
	format := cmd.Flags().String("format", "geojson", "`geojson` or csv")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		f, known := exportFormats[strings.ToLower(*format)]
		if !known {
			return fmt.Errorf("--format %.40q is neither geojson nor csv", *format)
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		return readMap(cmd, cfg, func(m *reading) error {
			tiles := m.tiles()
			bar := newProgress("fitting", int64(len(tiles)))
			defer bar.clear()
			out, before, way := bufio.NewWriter(cmd.OutOrStdout()), "", 0
			fmt.Fprint(out, f.head)
			for spots := range daemon.Network(m.library(), tiles, cfg.Map.Cell, func() { bar.add(1) }) {
				if err := cmd.Context().Err(); err != nil {
					return err
				}
				way++
				for i, s := range spots[:len(spots)-1] {
					if s.Passes > 0 || s.Grip != nil {
						fmt.Fprint(out, before)
						f.cell(out, way, s, spots[i+1])
						before = f.between
					}
				}
			}
			fmt.Fprint(out, f.tail)
			return out.Flush()
		})
	}
	return cmd
}

var exportFormats = map[string]struct {
	head, between, tail string
	cell                func(out io.Writer, way int, s, next daemon.Spot)
}{
	"geojson": {`{"type":"FeatureCollection","features":[` + "\n", ",\n", "\n]}\n", printFeature},
	"csv":     {head: "way,lat,lon,course_deg,road_m_s2,sigma_m_s2,grip,grip_at_least,passes,contributors\n", cell: printRow},
}

func printFeature(out io.Writer, way int, s, next daemon.Spot) {
	properties, _ := json.Marshal(map[string]any{ // a spot's numbers are finite
		"way": way, "course_deg": s.Course, "road_m_s2": s.Road, "sigma_m_s2": s.Sigma, "grip": s.Grip, "grip_at_least": s.GripAtLeast,
		"passes": s.Passes, "contributors": contributors(s),
	})
	if next.Lon-s.Lon > 180 || s.Lon-next.Lon > 180 { // a line across the date line would be drawn round the globe
		next.Lon = s.Lon
	}
	fmt.Fprintf(out, `{"type":"Feature","geometry":{"type":"LineString","coordinates":[[%.7f,%.7f],[%.7f,%.7f]]},"properties":%s}`, s.Lon, s.Lat, next.Lon, next.Lat, properties)
}

func printRow(out io.Writer, way int, s, _ daemon.Spot) {
	ids := contributors(s)
	if strings.HasPrefix(ids, "-") { // a spreadsheet would take it for a formula
		ids = "'" + ids
	}
	fmt.Fprintf(out, "%d,%.7f,%.7f,%g,%s,%s,%s,%s,%d,%s\n", way, s.Lat, s.Lon, s.Course, figure(s.Road, -1), figure(s.Sigma, -1), figure(s.Grip, -1), figure(s.GripAtLeast, -1), s.Passes, ids)
}

func contributors(s daemon.Spot) string {
	ids := make([]string, len(s.Sources))
	for i, c := range s.Sources {
		ids[i] = c.ID
	}
	return strings.Join(ids, " ")
}

// figure is empty for a number that is unknown.
func figure(v *float64, decimals int) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'f', decimals, 64)
}
