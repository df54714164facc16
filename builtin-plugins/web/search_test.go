package web

import (
	"net/http"
	"os"
	"testing"
)

const engineSettings = `"duckDuckGoUrl": "http://duck.test/html/", "bingUrl": "http://bing.test/search"`

// fixture answers a search with exactly these parameters.
func fixture(t *testing.T, name, parameters string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != parameters {
			t.Errorf("%s was asked %q, want %q", r.Host, r.URL.RawQuery, parameters)
		}
		http.ServeFile(w, r, "testdata/"+name)
	}
}

func answers(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}

func TestDuckDuckGoIsAskedFirst(t *testing.T) {
	p := start(t, "{"+engineSettings+"}", routes{"duck.test/html/": fixture(t, "duckduckgo.html", "q=go+%26+more")})
	want := "Results from DuckDuckGo:\n\n1. The Go manual\nhttps://go.example/doc?a=1&b=2\nTypes & functions.\n\n2. A tour\nhttps://tour.example/\n"
	if got := p.Call("web_search", object{"query": " go & more "}); got.Text != want || got.Fallback != nil {
		t.Errorf("got %+v, want %q", got, want)
	}
	expect(t, p.Call("web_search", object{"query": " "}), true, "give 1 to 1000")
}

func TestBingFollowsACheckForRobots(t *testing.T) {
	p := start(t, "{"+engineSettings+"}", routes{
		"duck.test/html/":  serves("text/html", `<div class="anomaly-modal">Select all the ducks</div>`),
		"bing.test/search": fixture(t, "bing.xml", "format=rss&q=go"),
	})
	expect(t, p.Call("web_search", object{"query": "go"}), false,
		"DuckDuckGo failed: its answer is not a page of results", "Results from Bing:\n\n1. Go & more\nhttps://feed.example/go\nFrom the feed.\n", "!2.")
}

func TestSearXNGGoesBeforeThePublicEngines(t *testing.T) {
	p := start(t, `{"searxngUrl": "http://searx.test/base/", `+engineSettings+"}", routes{
		"searx.test/base/search": fixture(t, "searxng.json", "format=json&q=go"),
	})
	expect(t, p.Call("web_search", object{"query": "go"}), false, "Results from SearXNG", "https://meta.example/go\nA snippet.", "!failed")
}

func TestWhenAllEnginesFailTheFailuresAreTheResult(t *testing.T) {
	p := start(t, `{"searxngUrl": "http://searx.test", `+engineSettings+"}", routes{
		"searx.test/": answers(http.StatusForbidden),
		"duck.test/":  answers(http.StatusAccepted),
		"bing.test/":  serves("text/xml", "<rss><channel></channel></rss>"),
	})
	got := p.Call("web_search", object{"query": `a "b"`})
	expect(t, got, true, "SearXNG failed: HTTP 403 Forbidden; its settings.yml", "DuckDuckGo failed: HTTP 202", "Bing failed: it found nothing", "!Results")
	if next := got.Fallback; next == nil || next.Name != "browser_act" || string(next.Arguments) != `{"actions":[{"type":"search","text":"a \"b\""}]}` {
		t.Errorf("the fallback is %+v", next)
	}
}

func FuzzEngineAnswers(f *testing.F) {
	for _, name := range []string{"duckduckgo.html", "bing.xml", "searxng.json"} {
		seed, _ := os.ReadFile("testdata/" + name)
		f.Add(string(seed))
	}
	f.Fuzz(func(t *testing.T, answer string) {
		for _, e := range (settings{SearXNG: "searx.test"}).engines() {
			hits, _ := e.parse(answer)
			for i, h := range usable(hits) {
				if i >= maxHits || h.URL[:4] != "http" {
					t.Errorf("%s: hit %d is %+v", e.name, i, h)
				}
			}
		}
	})
}
