package diagnose

import "github.com/apiserverlog/apiserverlog/internal/request"

// Client is who sent a request, as incidents tell clients apart. It is comparable, and shares its strings with the request.
type Client struct{ client }

// ClientOf returns a request's client. It allocates nothing.
func ClientOf(r *request.Request) Client { return Client{clientOf(r)} }

// Name returns the name that an incident gives the client, or "" if the log does not say who it is.
func (c Client) Name() string { return c.name() }
