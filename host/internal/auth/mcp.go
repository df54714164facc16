package auth

import (
	"context"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// mcpPrefix sets MCP servers apart from endpoints, whose names have no slash.
const mcpPrefix = "mcp/"

// MCPAccount is the name under which an MCP server's sign-in is stored.
func MCPAccount(server string) string { return mcpPrefix + server }

// Client is what a renewal needs of a client that was registered for one sign-in.
type Client struct {
	Secret string           `json:"secret,omitempty"`
	Style  oauth2.AuthStyle `json:"style,omitempty"`
	// Resource is the server that the tokens are for (RFC 8707).
	Resource string `json:"resource,omitempty"`
}

// refresh goes through clientcredentials, the one part of the library that lets a request name its resource.
func (c *Client) refresh(ctx context.Context, config *oauth2.Config, refreshToken string) (Secret, error) {
	secret, err := granted((&clientcredentials.Config{
		ClientID: config.ClientID, ClientSecret: c.Secret, TokenURL: config.Endpoint.TokenURL, AuthStyle: c.Style,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}, "resource": {c.Resource}},
	}).Token(ctx))
	secret.Client = c
	return secret, err
}

// SecretOf is what is kept of a token.
func SecretOf(token *oauth2.Token) Secret {
	secret, _ := granted(token, nil)
	return secret
}

// Explain words an authorization server's refusal without its body. It keeps other errors.
func Explain(err error) error { return explain(err) }
