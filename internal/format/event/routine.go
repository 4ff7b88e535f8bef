package event

import "slices"

// routineEvents holds the rows that are routine at a start, always or with some errors.
var routineEvents = indexRoutine(Catalogue)

func indexRoutine(events []Event) map[string]Event {
	index := map[string]Event{}
	for _, e := range events {
		if e.RoutineAtStart || len(e.RoutineErrors) > 0 {
			index[e.Name] = e
		}
	}
	return index
}

// IsRoutineAtStart reports whether a healthy server logs an event as it starts, whatever its details.
// It is false for an event whose error can be a real fault: see IsRoutineErrorAtStart.
func IsRoutineAtStart(name string) bool {
	return routineEvents[name].RoutineAtStart
}

// IsRoutineErrorAtStart reports whether a healthy server logs an event with this error.type as it starts.
// It is true of every event for which IsRoutineAtStart is.
func IsRoutineErrorAtStart(name, errorType string) bool {
	e := routineEvents[name]
	return e.RoutineAtStart || slices.Contains(e.RoutineErrors, errorType)
}

// routine marks a row as routine at a start.
func (e Event) routine() Event {
	e.RoutineAtStart = true
	return e
}

// routineWith marks a row as routine at a start if its error has one of these types.
func (e Event) routineWith(errorTypes ...string) Event {
	e.RoutineErrors = errorTypes
	return e
}
