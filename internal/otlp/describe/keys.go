package describe

// A program logs few distinct keys, and short ones. Only hostile input passes these bounds.
const (
	maxCachedKeys  = 1024
	maxCachedBytes = 128
)

// KeyCache spares an allocation for each attribute whose name has a prefix. One cache serves one prefix.
type KeyCache map[string]string

// Join returns prefix + key.
func (c *KeyCache) Join(prefix, key string) string {
	if joined, ok := (*c)[key]; ok {
		return joined
	}
	joined := prefix + key
	if *c == nil || len(*c) >= maxCachedKeys {
		*c = KeyCache{}
	}
	if len(key) <= maxCachedBytes {
		(*c)[joined[len(prefix):]] = joined // The caller's key would keep its batch in memory.
	}
	return joined
}
