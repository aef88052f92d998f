package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"roadforce/config"
)

func TestAPrintedVehicleLoadsAsItWas(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("examples")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"cart.toml", "car.toml", "model-car.toml", "shuttle.toml"} {
		path := filepath.Join(dir, name)
		before, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(before.VehicleTable(&before.Vehicle)+"[record]\nmax_mb = 2.5\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		after, err := config.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before.Vehicle, after.Vehicle, cmpopts.EquateApprox(1e-6, 0)); diff != "" {
			t.Error(name, diff)
		}
		if want := (config.Record{Dir: filepath.Join(dir, "recordings"), Budget: 2_500_000}); before.Record != nil || *after.Record != want {
			t.Errorf("%s records to %+v, and then to %+v", name, before.Record, after.Record)
		}
	}
}
