package main

import (
	"runtime/debug"
	"strings"
)

// stamped is set by the Makefile.
var stamped string

// version names the build. One that the Makefile did not make has the name that Go gave it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return stamped
}
