package main

import (
	"github.com/spf13/cobra"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/report"
)

// filterFlags say which part of the logs a command is about.
type filterFlags struct {
	service string
}

func (f *filterFlags) addFilterFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.service, "service", "", "report on the component with this `NAME` (default: the apiserver)")
}

// reportOptions checks the flags, and returns what a report must gather.
func (f *filterFlags) reportOptions(source pipeline.Source) (report.Options, error) {
	return report.Options{Zone: source.Clock.Zone, Service: f.service}, nil
}
