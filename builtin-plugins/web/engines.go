package web

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"github.com/causyne/causyne/sdk"
)

// hit is one result of a search. Its tags are SearXNG's names and RSS's.
type hit struct {
	Title   string `json:"title" xml:"title"`
	URL     string `json:"url" xml:"link"`
	Snippet string `json:"content" xml:"description"`
}

// engine is a search service that answers a GET with the query in "q".
type engine struct {
	name, address string
	// format is the value of its "format" parameter, if it takes one, and accept the media type of its answer.
	format, accept string
	parse          func(answer string) ([]hit, error)
	// hints end the report of an HTTP status.
	hints map[int]string
}

// engines are in the order in which they are tried.
func (s settings) engines() []engine {
	public := []engine{
		{
			name: "DuckDuckGo", address: cmp.Or(s.DuckDuckGo, "https://html.duckduckgo.com/html/"), accept: "text/html", parse: parseDuckDuckGo,
			hints: map[int]string{http.StatusAccepted: ", which is how it turns away programs"},
		},
		{name: "Bing", address: cmp.Or(s.Bing, "https://www.bing.com/search"), format: "rss", accept: "application/rss+xml, text/xml", parse: parseRSS},
	}
	if s.SearXNG == "" {
		return public
	}
	return append([]engine{{
		name: "SearXNG", address: strings.TrimSuffix(strings.TrimSuffix(s.SearXNG, "/"), "/search") + "/search",
		format: "json", accept: "application/json", parse: parseSearXNG,
		hints: map[int]string{http.StatusForbidden: "; its settings.yml must list json under search.formats"},
	}}, public...)
}

func (e engine) addressFor(query string) (string, error) {
	address, err := sdk.ParseWebURL(e.address)
	if err != nil {
		return "", fmt.Errorf("its address in pluginSettings.web: %w", err)
	}
	parameters := address.Query()
	parameters.Set("q", query)
	if e.format != "" {
		parameters.Set("format", e.format)
	}
	address.RawQuery = parameters.Encode()
	return address.String(), nil
}

func parseSearXNG(answer string) ([]hit, error) {
	var parsed struct {
		Results []hit `json:"results"`
	}
	if err := json.Unmarshal([]byte(answer), &parsed); err != nil {
		return nil, fmt.Errorf("its answer is not SearXNG's JSON: %w", err)
	}
	return parsed.Results, nil
}

func parseRSS(answer string) ([]hit, error) {
	var feed struct {
		XMLName xml.Name `xml:"rss"`
		Items   []hit    `xml:"channel>item"`
	}
	decoder := xml.NewDecoder(strings.NewReader(answer))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&feed); err != nil {
		return nil, fmt.Errorf("its answer is not an RSS feed: %w", err)
	}
	return feed.Items, nil
}

func parseDuckDuckGo(answer string) ([]hit, error) {
	root, err := html.Parse(strings.NewReader(answer))
	if err != nil {
		return nil, err
	}
	var hits []hit
	for _, result := range all(root, ".result:not(.result--ad)") {
		link := first(result, "a.result__a")
		if link == nil {
			continue
		}
		address := dom.GetAttributeOr(link, "href", "")
		// Links lead through DuckDuckGo's own redirect.
		if redirect, err := url.Parse(address); err == nil && redirect.Path == "/l/" {
			address = redirect.Query().Get("uddg")
		}
		hits = append(hits, hit{Title: textOf(link), URL: address, Snippet: textOf(first(result, ".result__snippet"))})
	}
	if len(hits) == 0 && first(root, ".no-results") == nil {
		return nil, errors.New("its answer is not a page of results; it may be a check for robots")
	}
	return hits, nil
}
