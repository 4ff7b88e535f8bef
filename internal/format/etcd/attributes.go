package etcd

import (
	"strconv"
	"time"

	"github.com/apiserverlog/apiserverlog/internal/format/event"
)

// set adds an attribute, or replaces the one with the same key.
func (m *Match) set(attribute event.Attribute) {
	for i := range m.Attributes {
		if m.Attributes[i].Key == attribute.Key {
			m.Attributes[i] = attribute
			return
		}
	}
	m.Attributes = append(m.Attributes, attribute)
}

// text returns the value of a text attribute, or "".
func (m *Match) text(key string) string {
	for i := range m.Attributes {
		if m.Attributes[i].Key == key {
			return m.Attributes[i].Text
		}
	}
	return ""
}

// setText sets an attribute, unless its value is empty.
func (m *Match) setText(key, value string) {
	if value != "" {
		m.set(event.Attribute{Key: key, Text: value})
	}
}

// setCount sets an attribute from a number. etcd prints -1 for one that it does not know.
func (m *Match) setCount(key, number string) {
	n, err := strconv.ParseInt(number, 10, 64)
	if err == nil && n >= 0 {
		m.set(event.Attribute{Key: key, Kind: event.Int, Int: n})
	}
}

// setSeconds sets an attribute from a duration as Go prints it.
func (m *Match) setSeconds(key, duration string) {
	length, err := time.ParseDuration(duration)
	if err == nil && length >= 0 {
		m.setDuration(key, length)
	}
}

func (m *Match) setDuration(key string, length time.Duration) {
	// One division gives the float that is nearest to the printed number, which Duration.Seconds does not.
	m.set(event.Attribute{Key: key, Kind: event.Float, Float: float64(length) / float64(time.Second)})
}
