package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/apiserverlog/apiserverlog/internal/pipeline"
	"github.com/apiserverlog/apiserverlog/internal/report"
	"github.com/apiserverlog/apiserverlog/internal/request"
	"github.com/apiserverlog/apiserverlog/internal/request/filter"
	"github.com/apiserverlog/apiserverlog/internal/request/id"
)

// verbs are those of the audit log, and then those of a request that names no resource.
var verbs = []string{
	"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "post", "put", "head", "options", "connect", "proxy",
}

// filterFlags say which part of the logs a command is about.
type filterFlags struct {
	service string
	// given holds the values of each flag that was given. They are checked once the zone is known.
	given []flagValue
}

type flagValue struct{ flag, value string }

func (f *filterFlags) addFilterFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.service, "service", "", "report on the component with this `NAME` (default: the apiserver)")
	add := func(flag, usage string) {
		flags.Func(flag, usage, func(value string) error {
			f.given = append(f.given, flagValue{flag, value})
			return nil
		})
	}
	add("since", "only from this `TIME`: RFC 3339, or a time of day such as 09:30")
	add("until", "only before this `TIME`")
	add("user", "only requests of these `USERS`, comma-separated; * stands for any text")
	add("verb", "only requests with these `VERBS`, such as list or create,delete")
	add("resource", "only requests for these `RESOURCES`, such as pods, pods/status or deployments.apps")
	add("namespace", "only requests in these `NAMESPACES`")
	add("name", "only requests for objects with these `NAMES`")
	add("status", "only requests that ended with these `CODES`, such as 403 or 5xx")
	add("audit-id", "only the requests with these `IDS`")
	add("slow", "the `LENGTH` from which a request is slow, such as 1s (report: default 500ms; requests: list only those)")
}

// reportOptions checks the flags, and returns what a report must gather.
func (f *filterFlags) reportOptions(source pipeline.Source) (report.Options, error) {
	parsed := parsedFilters{Options: report.Options{Zone: cmp.Or(source.Clock.Zone, time.UTC), Service: f.service}}
	for _, given := range f.given {
		if err := parsed.add(given.flag, given.value); err != nil {
			return report.Options{}, fmt.Errorf("--%s: %w", given.flag, err)
		}
		parsed.Flags = append(parsed.Flags, "--"+given.flag+" "+given.value)
	}
	window, err := filter.NewWindow(parsed.since, parsed.until, parsed.Zone)
	if err != nil {
		return report.Options{}, fmt.Errorf("--since and --until: %w", err)
	}
	parsed.Filter.Window = window
	return parsed.Options, nil
}

// parsedFilters is options on their way from flags.
type parsedFilters struct {
	report.Options
	since filter.Bound
	until filter.Bound
}

func (p *parsedFilters) add(flag, value string) (err error) {
	// An unset shell variable must not pass for a filter that matches nothing, or all.
	if strings.TrimSpace(value) == "" {
		return errors.New("the value is empty")
	}
	switch flag {
	case "since":
		p.since, err = filter.ParseBound(value, p.Zone)
	case "until":
		p.until, err = filter.ParseBound(value, p.Zone)
	case "slow":
		p.Slow, err = parseSlow(value)
	case "user":
		// A user from a certificate or a directory can have commas of its own.
		p.Filter.Users = append(append(p.Filter.Users, value), splitList(value)...)
	default:
		return p.addList(flag, splitList(value))
	}
	return err
}

func (p *parsedFilters) addList(flag string, items []string) error {
	chosen := &p.Filter
	for _, item := range items {
		if item == "" {
			return errors.New("the list has an empty item")
		}
		switch flag {
		case "verb":
			verb := strings.ToLower(item)
			if !slices.Contains(verbs, verb) {
				return fmt.Errorf("%q is not one of %s", item, strings.Join(verbs, ", "))
			}
			chosen.Verbs = append(chosen.Verbs, verb)
		case "resource":
			chosen.Resources = append(chosen.Resources, item)
		case "namespace":
			chosen.Namespaces = append(chosen.Namespaces, item)
		case "name":
			chosen.Names = append(chosen.Names, item)
		case "status":
			codes, err := parseStatus(item)
			if err != nil {
				return err
			}
			chosen.Statuses = append(chosen.Statuses, codes)
		case "audit-id":
			// An id is often pasted with the quotes that it has in the log.
			chosen.Traces = append(chosen.Traces, id.FromAudit(strings.Trim(item, `"'`)))
		}
	}
	return nil
}

func splitList(value string) []string {
	items := strings.Split(value, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

func parseSlow(value string) (time.Duration, error) {
	length, err := time.ParseDuration(value)
	if err != nil || length <= 0 {
		return 0, fmt.Errorf("want a length above zero with its unit, such as %v or 2s, not %q", request.Slow, value)
	}
	return length, nil
}

func parseStatus(value string) (filter.StatusRange, error) {
	digits, isClass := strings.CutSuffix(strings.ToLower(value), "xx")
	code, err := strconv.Atoi(digits)
	switch {
	case err == nil && isClass && code >= 1 && code <= 5:
		return filter.StatusRange{From: 100 * code, To: 100*code + 99}, nil
	case err == nil && !isClass && code >= 100 && code <= 599:
		return filter.StatusRange{From: code, To: code}, nil
	}
	return filter.StatusRange{}, fmt.Errorf("want a code such as 403 or a class such as 5xx, not %q", value)
}
