// Package providerkit holds what every provider that speaks JSON over HTTP
// needs, whoever the vendor: sending a request, reading a stream as servers
// really write it, and telling the host what a failure means.
//
// A failure to reach or understand a server is a [*sdk.ProviderError].
// Retries and timeouts are the host's.
package providerkit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/causyne/causyne/sdk"
)

// maxListSize leaves room for gateways, which describe hundreds of models at length.
const maxListSize = 16 << 20

// Post sends a JSON body, and gives the body of a successful response for [Events]. The header may be nil.
func Post(ctx context.Context, client *http.Client, url string, header http.Header, body []byte) (io.ReadCloser, error) {
	return send(ctx, client, http.MethodPost, url, header, body)
}

// Get fetches and decodes a list of models, or the like. The header may be nil.
func Get[T any](ctx context.Context, client *http.Client, url string, header http.Header) (T, error) {
	var answer T
	response, err := send(ctx, client, http.MethodGet, url, header, nil)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	body := bufio.NewReader(io.LimitReader(response, maxListSize))
	if first, _ := firstCharacter(body); first == '<' {
		return answer, pageError(body)
	}
	text, err := io.ReadAll(body)
	if err != nil {
		return answer, Failure(sdk.ErrorNetwork, "reading the list of models: %v", err)
	}
	var reported struct{ Error Problem }
	if json.Unmarshal(text, &reported) == nil && reported.Error.Reported() {
		return answer, reported.Error.Err()
	}
	if json.Unmarshal(text, &answer) != nil {
		return answer, Unexpected("list of models", text)
	}
	return answer, nil
}

func send(ctx context.Context, client *http.Client, method, url string, header http.Header, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf(`%w; correct the endpoint's "url"`, err)
	}
	maps.Copy(request.Header, header)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, Failure(sdk.ErrorNetwork, "sending the request: %v", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, statusError(response)
	}
	return response.Body, nil
}
