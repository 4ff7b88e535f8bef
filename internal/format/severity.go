package format

// Severity is an entry's level. The values are OpenTelemetry's severity numbers.
type Severity uint8

// The severities. Text that is not understood has none.
const (
	NoSeverity Severity = 0
	Trace      Severity = 1
	Debug      Severity = 5
	Info       Severity = 9
	Warn       Severity = 13
	Error      Severity = 17
	Fatal      Severity = 21
)

// String returns the severity's name in capitals, or "".
func (s Severity) String() string {
	switch s {
	case Trace:
		return "TRACE"
	case Debug:
		return "DEBUG"
	case Info:
		return "INFO"
	case Warn:
		return "WARN"
	case Error:
		return "ERROR"
	case Fatal:
		return "FATAL"
	}
	return ""
}

// severityOfLetter reads klog's letter, or the first one of another logger's word.
func severityOfLetter(letter byte) Severity {
	switch letter {
	case 'T', 't':
		return Trace
	case 'D', 'd':
		return Debug
	case 'W', 'w':
		return Warn
	case 'E', 'e':
		return Error
	case 'F', 'f', 'P', 'p':
		return Fatal
	}
	return Info
}

// severityOfLevel reads the word of zap, logrus or Rust's tracing.
func severityOfLevel(level string) Severity {
	if level == "dpanic" { // zap panics on it only in development.
		return Error
	}
	return severityOfLetter(level[0])
}
