package event

// Attribute is a typed detail of a message. Kind says which field holds it.
type Attribute struct {
	Key   string
	Kind  Kind
	Text  string
	Int   int64
	Float float64
	List  []string
}

// Kind is an attribute's type.
type Kind uint8

// The types of attributes.
const (
	Text Kind = iota
	Int
	Float
	List
)

// addText adds an attribute, unless its value is empty.
func (m *Match) addText(key, value string) {
	if value != "" {
		m.Attributes = append(m.Attributes, Attribute{Key: key, Text: value})
	}
}

// addInt adds an attribute, unless its value is 0, which stands for a number that was not printed.
func (m *Match) addInt(key string, value int) {
	if value != 0 {
		m.Attributes = append(m.Attributes, Attribute{Key: key, Kind: Int, Int: int64(value)})
	}
}
