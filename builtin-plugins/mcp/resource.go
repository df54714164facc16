package mcp

import (
	"context"
	"errors"
	"slices"
	"strings"

	protocol "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/causyne/causyne/sdk"
)

// resourceTools let the model reach the server's resources. Their names yield to those that are taken.
func (s *server) resourceTools(taken []string) []sdk.Tool {
	free := func(name string) string {
		for slices.Contains(taken, name) {
			name = "mcp_" + name
		}
		return name
	}
	var tools []sdk.Tool
	if name := free("list_resources"); s.wants(name) {
		tools = append(tools, sdk.NewTool(sdk.ToolInfo{Name: name, Description: "List this server's resources and URI templates."}, s.listResources))
	}
	if name := free("read_resource"); s.wants(name) {
		tools = append(tools, sdk.NewTool(sdk.ToolInfo{Name: name, Description: "Read one of this server's resources."}, s.readResource))
	}
	return tools
}

func (s *server) listResources(ctx context.Context, _ *sdk.Call, _ struct{}) (sdk.Result, error) {
	resources, err := pages(func(cursor string) ([]*protocol.Resource, string, error) {
		page, err := s.session.ListResources(ctx, &protocol.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Resources, page.NextCursor, nil
	})
	if err != nil && !errors.Is(err, errEndless) {
		return sdk.Result{}, s.failure(ctx, err)
	}
	templates, templateErr := pages(func(cursor string) ([]*protocol.ResourceTemplate, string, error) {
		page, err := s.session.ListResourceTemplates(ctx, &protocol.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.ResourceTemplates, page.NextCursor, nil
	})
	var lines []string
	for _, r := range resources {
		lines = append(lines, describe(r.URI, r.Name, r.MIMEType, r.Description))
	}
	for _, t := range templates {
		lines = append(lines, "Template "+describe(t.URITemplate, t.Name, t.MIMEType, t.Description))
	}
	if isAnswer(templateErr) {
		templateErr = nil // many servers know no templates
	}
	if err := errors.Join(err, templateErr); err != nil {
		lines = append(lines, "Some may be missing: "+err.Error())
	}
	if len(lines) == 0 {
		return sdk.Textf("The server has no resources."), nil
	}
	return sdk.Result{Text: strings.Join(lines, "\n")}, nil
}

type resourceInput struct {
	URI string `json:"uri"`
}

func (s *server) readResource(ctx context.Context, call *sdk.Call, in resourceInput) (sdk.Result, error) {
	ctx, _, done := s.calls.begin(ctx, call)
	defer done()
	answer, err := s.session.ReadResource(ctx, &protocol.ReadResourceParams{URI: in.URI})
	if err != nil {
		return sdk.Result{}, s.failure(ctx, err)
	}
	var r rendering
	for _, resource := range answer.Contents {
		r.addResource(resource)
	}
	return r.result(), nil
}
