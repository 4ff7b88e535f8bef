package report

// History holds what happened when, for the page's timeline and its lists.
type History struct {
	Histogram
}

// historySections returns the sections that fill a History. They are filled after the incidents, stalls and traces.
func historySections(Options, *traces) []section {
	return []section{&timeline{}}
}
