package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/causyne/causyne/sdk"
	"github.com/causyne/causyne/sdk/download"
)

const saveTimeout = 10 * time.Minute

// saveInfo is the hidden half of web_fetch. It alone can write the workspace, so the
// process that parses pages cannot, and the host asks the user before each of its calls.
func saveInfo() sdk.ToolInfo {
	return sdk.ToolInfo{
		Name:         "web_save",
		Description:  "Saves the response to a request as a file in the workspace.",
		Hidden:       true,
		Capabilities: []sdk.Capability{sdk.Network, sdk.Preview, sdk.WorkspaceWrite},
		Roles:        map[string]sdk.ArgumentRole{"url": sdk.SubjectArgument, "outputFile": sdk.PathArgument, "timeout": sdk.TimeoutArgument},
		TimeoutMs:    saveTimeout.Milliseconds(),
		Raises:       []sdk.Raise{download.Raise()},
	}
}

type saveInput struct {
	request
	OutputFile string       `json:"outputFile"`
	Timeout    sdk.Duration `json:"timeout,omitempty"`
}

// saveInstead hands a download on, unless the user would be asked about a request that cannot be sent.
func saveInstead(ctx context.Context, in fetchInput) (sdk.Result, error) {
	if _, err := in.build(ctx, http.Header{}); err != nil {
		return sdk.Result{}, err
	}
	arguments, err := json.Marshal(saveInput{in.request, in.OutputFile, in.Timeout})
	return sdk.Result{Text: "Nothing is saved yet.", Fallback: &sdk.ToolCall{Name: saveInfo().Name, Arguments: arguments}}, err
}

func (w *web) save(ctx context.Context, call *sdk.Call, in saveInput) (sdk.Result, error) {
	target, err := download.To(call.Setup, in.OutputFile)
	if err != nil {
		return sdk.Result{}, err
	}
	// To name an encoding also keeps the transport from unpacking an archive that is served as gzip.
	response, err := w.send(ctx, in.request, http.Header{"Accept": {"*/*"}, "Accept-Encoding": {"identity"}})
	if err != nil {
		return sdk.Result{}, err
	}
	defer response.Body.Close()
	answer := oneLine(fmt.Sprintf("%s from %s", status(response), response.Request.URL), maxShownLine)
	limit := w.settings.Limit()
	switch {
	case response.StatusCode/100 != 2:
		return sdk.Result{}, fmt.Errorf("%s, so nothing was saved", answer)
	case response.ContentLength > limit:
		return sdk.Result{}, download.TooLargeError(limit)
	}
	saved, err := target.Save(response.Body, limit)
	return sdk.Textf("%s\n%s", answer, saved), err
}
