package report

import "github.com/apiserverlog/apiserverlog/internal/pipeline"

// History holds what happened when, for the page's timeline and its lists.
type History struct {
	Histogram
}

// groupSection is a section that also reads the entries of the components that are not reported on.
type groupSection interface {
	addGroup(group *pipeline.Group)
}

// historySections returns the sections that fill a History. They are filled after the incidents, stalls and traces.
func historySections(Options, *traces) []section {
	return []section{&timeline{}}
}
