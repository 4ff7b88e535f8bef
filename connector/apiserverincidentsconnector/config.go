package apiserverincidentsconnector

// Config has no settings.
type Config struct {
	// This keeps callers to keyed literals, so that settings can be added. It is not empty, because
	// the factory tells connectors apart by the address of their Config, which empty structs can share.
	_ byte
}
