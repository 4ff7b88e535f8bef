package request

// Alone describes a request by one finished part, for a caller that keeps requests which a Joiner does not hold.
// It returns the part's spans too. The request keeps nothing of the part's batch.
func Alone(part *Part) (*Request, []Span) {
	spans := part.Spans(nil)
	return newRequest(part, spans), spans
}
