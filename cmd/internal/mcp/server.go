// Package mcp serves harness to agents over the Model Context Protocol. It
// reaches the daemon by the agent socket alone, on which no route changes policy.
package mcp

import (
	"context"
	"errors"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/harness/harness/cmd/internal/api"
	"github.com/harness/harness/ingest/wire"
	"github.com/harness/harness/schema"
)

// server holds what every tool needs.
type server struct {
	*sdk.Server
	client  api.Client
	version string
}

// Serve answers the requests on in, until the client leaves.
func Serve(ctx context.Context, client api.Client, version string, in io.Reader, out io.Writer) error {
	client.Socket = wire.AgentSocket
	s := &server{sdk.NewServer(&sdk.Implementation{Name: "harness", Version: version}, nil), client, version}
	s.addTools()
	transport := &sdk.IOTransport{Reader: asReadCloser(in), Writer: unclosed{out}}
	if err := s.Run(ctx, drained{transport}); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// asReadCloser keeps in's own Close, by which the SDK ends a read that is waiting.
func asReadCloser(in io.Reader) io.ReadCloser {
	if closer, ok := in.(io.ReadCloser); ok {
		return closer
	}
	return io.NopCloser(in)
}

// unclosed is a writer that stays open when the SDK is done with it.
type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// Whether a tool writes anything.
const (
	reads  = true
	writes = false
)

// addTool registers a tool that answers in text, which costs a model less than JSON.
func addTool[Input any](
	s *server, name string, readOnly bool, description string, answer func(context.Context, api.Asked, Input) (string, error),
) {
	tool := &sdk.Tool{
		Name: name, Description: description,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	sdk.AddTool(s.Server, tool, func(ctx context.Context, call *sdk.CallToolRequest, input Input) (*sdk.CallToolResult, any, error) {
		text, err := answer(ctx, api.Asked{Request: schema.ToolRequest(name, call.Params.Arguments)}, input)
		if err != nil {
			return nil, nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
	})
}
