package wheel_test

import (
	"testing"

	"roadforce/rig/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 200) }
