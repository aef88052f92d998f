package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"roadforce/daemon/control"
	"roadforce/mechanisms/road"
	"roadforce/sensors/logs"
)

// mostReadings is 5.5 hours at 50 Hz, and keeps a drive within the memory of a small board.
const mostReadings = 1_000_000

// readDrive reads a whole log, which must have some roles, through the screen that live readings
// pass. Accuracy stands in for fixes that state none. What was inferred goes to standard error.
func readDrive(cmd *cobra.Command, path string, options logs.Options, accuracy float64, needs ...logs.Role) ([]road.Observation, error) {
	log, err := logs.Open(path, options)
	if err != nil {
		return nil, err
	}
	for _, role := range needs {
		if !log.Has(role) {
			return nil, fmt.Errorf("%s: no %s; %s", path, role, log.WhyNo(role))
		}
	}
	for _, note := range log.Notes() {
		cmd.PrintErrln(note)
	}
	observe := control.Observer(accuracy)
	var drive []road.Observation
	for r, err := range log.Readings() {
		if err != nil {
			return nil, err
		}
		if len(drive) == mostReadings {
			return nil, fmt.Errorf("%s: more than %d readings; cut out the drive that is meant", path, mostReadings)
		}
		drive = append(drive, observe(r))
	}
	return drive, nil
}
