package main

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"roadforce/rig/evaluate"
	"roadforce/rig/report"
)

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report --config FILE [LOG...]",
		Short: "Print one HTML page of what the fleet knows",
		Long: `Print a page that needs no network: the roads by force, grip and confidence, the profile along a route,
each vehicle's calibration and contribution, how closely each pass kept to the route's speeds, when to take care,
and whether the map helps. It shows where the vehicles drove.

With no logs it shows the stored map. With logs it shows only those, as evaluate does.`,
		Example: "  roadforce report --config car.toml --out report.html trips/*.csv",
		Args:    operands(0, math.MaxInt),
	}
	study := studyFlags(cmd)
	route := cmd.Flags().String("route", "", "the route's `file` (default: the config's, or else the longest drive)")
	out := cmd.Flags().StringP("out", "o", "", "write the page to a `file`, and not to standard output")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := mayReplace(*out); err != nil {
			return err
		}
		return study(paths, func(r *reading, m evaluate.Map, run func() (*evaluate.Result, error)) (err error) {
			cfg := r.cfg
			s := report.Subject{Map: m, Title: cfg.Vehicle.ID, Version: version(), Made: time.Now()}
			if cfg.Fleet != nil && len(paths) == 0 {
				s.Title = cfg.Fleet.Name
			}
			if path := cmp.Or(*route, cfg.Control.RoutePath); path != "" {
				if s.Route, err = readRoute(cmd, cfg, path); err != nil {
					return err
				}
				s.RouteName = filepath.Base(path)
			}
			if s.Book, err = r.book(cmd, s.Route); err != nil {
				return err
			}
			if s.Evaluation, err = run(); err != nil {
				return err
			}
			bar := newProgress("drawing", int64(len(m.Tiles)))
			var page bytes.Buffer
			err = s.Write(cmd.Context(), &page, func() { bar.add(1) })
			switch bar.clear(); {
			case err != nil:
			case *out != "":
				err = os.WriteFile(*out, page.Bytes(), 0o644)
			default:
				_, err = page.WriteTo(cmd.OutOrStdout())
			}
			return err
		})
	}
	return cmd
}

// mayReplace keeps --out *.csv, with its file's name forgotten, from destroying a log.
func mayReplace(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !strings.HasPrefix(strings.ToLower(filepath.Ext(path)), ".htm") {
		return fmt.Errorf("--out %s exists, and is no .html file", path)
	}
	return nil
}
