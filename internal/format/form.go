package format

// Form is the kind of text that an entry turned out to be.
type Form uint8

// The forms. FormCount is their number.
const (
	FormUnknown Form = iota
	FormText
	FormStructured
	FormJSON
	FormBlock
	FormRequest
	FormAudit
	FormDump
	FormOther
	FormCount
)

// String returns the form's name in telemetry.
func (f Form) String() string {
	return [...]string{"unknown", "text", "structured", "json", "block", "request", "audit", "dump", "other"}[f]
}
