package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/causyne/causyne/sdk/plugintest"
)

const site = "http://site.test"

func TestAPageComesAsMarkdown(t *testing.T) {
	prose := strings.Repeat("<p>"+strings.Repeat("A sentence of the story, with some length to it. ", 8)+"</p>", 5)
	p := start(t, "", routes{
		"/docs/marked": serves("text/html", `<title>The  guide</title><nav>Menu</nav><script>secret()</script><main><h1>Install</h1>
			<a href="next?a=1">Next</a> <img alt="logo" src="data:image/png;base64,AAAA"><pre><code class="language-go">a &lt; b</code></pre>
			<table><tr><th>Flag<th>Use<tr><td>-v<td>more</table><noscript><p>Plain</p></noscript></main>`),
		"/story": serves("text/html", `<div class="sidebar"><a href="/">Menu</a></div><div class="post">`+prose+`</div>`),
		"/app":   serves("text/html", `<div id="root"></div><script src="app.js"></script>`),
		"/data":  serves("application/json", `{"a":"<b>"}`),
	})
	fetch := func(path, format string) plugintest.Outcome {
		return p.Call("web_fetch", object{"url": site + path, "format": format})
	}
	expect(t, fetch("/docs/marked", ""), false, "HTTP 200 OK from "+site, "Title: The guide", "# Install", "[Next](http://site.test/docs/next?a=1)",
		"```go\na < b\n```", "| -v | more |", "Plain", "!Menu", "!secret", "!base64")
	expect(t, fetch("/docs/marked", "full"), false, "Menu", "# Install", "!secret")
	expect(t, fetch("/docs/marked", "raw"), false, "Content-Type: text/html", "<script>secret()")
	expect(t, fetch("/story", ""), false, "A sentence of the story", "main content", "!Menu")
	expect(t, fetch("/app", ""), false, "takes a browser")
	expect(t, fetch("/data", ""), false, `{"a":"<b>"}`)
	expect(t, fetch("/absent", ""), true, "HTTP 404 Not Found", "page not found")
}

func TestTextIsReadInItsOwnCharset(t *testing.T) {
	for name, c := range map[string]struct{ mediaType, label, data, want string }{
		"header":            {"text/html", "Shift_JIS", "<meta charset=utf-8>\x93\xfa\x96\x7b", "日本"},
		"meta":              {"text/html", "", `<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">` + "\xe4\xe0", "да"},
		"late meta":         {"text/html", "nonsense", strings.Repeat(" ", 5000) + "<meta charset='gbk'>\xd6\xd0", "中"},
		"XML":               {"application/rss+xml", "", `<?xml version="1.0" encoding="ISO-8859-7"?>` + "\xe1", "α"},
		"mark over header":  {"text/plain", "latin1", "\xff\xfeh\x00\xe9\x00", "hé"},
		"late UTF-8":        {"text/html", "", strings.Repeat(" ", 5000) + "é\xe2\x82", "é"},
		"cut UTF-8":         {"text/html", "", "naïve café\xc3", "naïve café"},
		"undeclared Latin":  {"text/plain", "", "caf\xe9 \x80", "café €"},
		"impossible UTF-16": {"text/html", "", "<meta charset=utf-16>é", "é"},
		"no markup":         {"text/plain", "", "<meta charset=gbk>é", "é"},
	} {
		if got := (body{data: []byte(c.data), mediaType: c.mediaType, label: c.label}).text(); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, strings.TrimSpace(got), c.want)
		}
	}
}

var nextOffset = regexp.MustCompile(`\n\[Bytes .* offset (\d+)\.\]$`)

func TestPagesAddUpToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := document{heading: []string{"heading"}}
		for _, piece := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "日本語\n", "😀"}), 1, 6).Draw(t, "pieces") {
			doc.text += strings.Repeat(piece, rapid.IntRange(1, pageSize).Draw(t, "times"))
		}
		var read strings.Builder
		for offset, more := 0, true; more; {
			page, err := doc.page(offset)
			if err != nil || !utf8.ValidString(page.Text) {
				t.Fatalf("at %d: %v", offset, err)
			}
			text := strings.TrimPrefix(page.Text, "heading\n\n")
			footer := nextOffset.FindStringSubmatch(text[max(len(text)-200, 0):])
			if more = footer != nil; more {
				text = strings.TrimSuffix(text, footer[0])
				offset, _ = strconv.Atoi(footer[1])
			}
			read.WriteString(text)
		}
		if read.String() != doc.text {
			t.Fatalf("read %d bytes of %d", read.Len(), len(doc.text))
		}
	})
}

func TestReadingOnSendsNothingAgain(t *testing.T) {
	var requests atomic.Int32
	p := start(t, "", routes{"POST /": func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		sent, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, strings.Repeat("x", pageSize), r.Header.Get("Content-Type"), string(sent))
	}})
	post := func(body string, offset int) plugintest.Outcome {
		return p.Call("web_fetch", object{"url": site, "method": "post", "body": body, "offset": offset})
	}
	expect(t, post("{}", 0), false, "offset 20000")
	expect(t, post("{}", pageSize), false, "application/json{}", "!offset")
	expect(t, post("{}", 2*pageSize), true, "past the end")
	expect(t, post("other", pageSize), true, "not sent again")
	if requests.Load() != 1 {
		t.Errorf("sent %d requests", requests.Load())
	}
}

func TestWhatTheCallerSendsStaysWithItsOrigin(t *testing.T) {
	p := start(t, "", routes{
		"/echo":     func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.Header) },
		"/same":     redirects(http.StatusFound, "http://site.test:80/echo"),
		"/port":     redirects(http.StatusFound, "http://site.test:81/echo"),
		"/sub":      redirects(http.StatusFound, "http://sub.site.test/echo"),
		"/and-back": redirects(http.StatusFound, "http://other.test/same"),
		"/resend":   redirects(http.StatusTemporaryRedirect, "http://other.test/echo"),
		"/file":     redirects(http.StatusFound, "file:///etc/hosts"),
		"/user":     redirects(http.StatusFound, "http://me:pw@other.test/echo"),
	})
	fetch := func(method, path string) plugintest.Outcome {
		return p.Call("web_fetch", object{
			"url": site + path + "?private", "method": method,
			"headers": object{"x-key": "private1", "Authorization": "private2", "Cookie": "a=private3"},
		})
	}
	expect(t, fetch("GET", "/same"), false, "private1", "private2", "private3")
	for _, path := range []string{"/port", "/sub", "/and-back"} {
		expect(t, fetch("GET", path), false, userAgent, "!private")
	}
	expect(t, fetch("POST", "/resend"), true, "another origin, http://other.test/echo")
	expect(t, fetch("GET", "/file"), true, "not followed", "only http and https")
	expect(t, fetch("GET", "/user"), true, "not followed", "credentials")
}

func endless(w io.Writer) {
	for chunk := bytes.Repeat([]byte("more "), 8000); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func TestBadResponsesGiveBoundedResults(t *testing.T) {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1)))
	hanging, stop := context.WithCancel(t.Context())
	p := start(t, "", routes{
		"/endless": func(w http.ResponseWriter, _ *http.Request) { endless(w) },
		"/bomb": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			endless(gzip.NewWriter(w))
		},
		"/brotli": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Encoding", "br") },
		"/short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "a start")
		},
		"/hang":    func(_ http.ResponseWriter, r *http.Request) { stop(); <-r.Context().Done() },
		"/loop":    redirects(http.StatusFound, "/loop"),
		"/pdf":     serves("application/pdf", "%PDF-1.7"),
		"/lying":   serves("text/html", "\x7fELF\x00\x00"),
		"/bmw":     serves("text/plain", "BMW makes cars"),
		"/picture": serves("application/octet-stream", picture.String()),
		"/deep":    serves("text/html", strings.Repeat("<div>", 5000)+"bottom"),
		"/quotes":  serves("text/html", strings.Repeat("<blockquote>", 400)+"bottom"),
		"/span":    serves("text/html", `<table><tr><td colspan=2000000000 rowspan=2000000000>cell</table>`),
		"/grid":    serves("text/html", "<table><tr>"+strings.Repeat("<td>", 5000)+strings.Repeat("<tr><td>", 5000)+"cell"),
	})
	fetch := func(path string) plugintest.Outcome { return p.Call("web_fetch", object{"url": site + path}) }
	expect(t, p.Do(hanging, plugintest.Call{Tool: "web_fetch", Arguments: object{"url": site + "/hang"}}), true, "site.test did not answer")
	expect(t, fetch("/endless"), false, "longer than 5 MiB", "more more")
	expect(t, fetch("/bomb"), false, "longer than 5 MiB", "more more")
	expect(t, fetch("/brotli"), true, `encoding "br"`)
	expect(t, fetch("/short"), true, "broke off after 7 bytes", "a start")
	expect(t, fetch("/loop"), true, "after 10 redirects")
	expect(t, fetch("/pdf"), true, "binary (application/pdf, 8 bytes)", "outputFile", "!%PDF")
	expect(t, fetch("/lying"), true, "binary", "!ELF")
	expect(t, fetch("/bmw"), false, "makes cars")
	expect(t, fetch("/deep"), false, "could not be converted")
	expect(t, fetch("/quotes"), false, "\n"+strings.Repeat("> ", maxNesting)+"bottom")
	expect(t, fetch("/span"), false, "cell")
	expect(t, fetch("/grid"), false, "cell")
	if got := fetch("/picture"); len(got.Images) != 1 || got.Images[0].MediaType != "image/png" {
		t.Errorf("got %+v", got)
	}
}

func TestBadRequestsAreNotSent(t *testing.T) {
	p := start(t, "", routes{"/": func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }})
	for want, arguments := range map[string]object{
		"only http and https": {"url": "ftp://site.test", "outputFile": "file"},
		"credentials":         {"url": "http://me:pw@site.test"},
		"not one of GET":      {"url": site, "method": "CONNECT"},
		"has no body":         {"url": site, "body": "data"},
		"Host cannot be set":  {"url": site, "headers": object{"host": "other.test"}},
		"invalid header":      {"url": site, "headers": object{"A": "b\r\nC: d"}},
		"not one of main":     {"url": site, "format": "pdf"},
		"negative":            {"url": site, "offset": -1},
	} {
		expect(t, p.Call("web_fetch", arguments), true, want)
	}
}

func TestADownloadIsHandedOnAndSavedAsItCame(t *testing.T) {
	var archive bytes.Buffer
	_ = gzip.NewWriter(&archive).Close()
	p := start(t, `{"maxDownloadBytes": 1000}`, routes{
		"/archive.gz": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(archive.Bytes())
		},
		"/endless": func(w http.ResponseWriter, _ *http.Request) { endless(w) },
	})
	save := func(name string) plugintest.Outcome {
		next := p.Call("web_fetch", object{"url": site + "/" + name, "outputFile": name}).Fallback
		return p.Call(next.Name, next.Arguments)
	}
	expect(t, save("archive.gz"), false, "Saved archive.gz")
	expect(t, save("endless"), true, "over the limit of 1000 bytes")
	expect(t, save("absent"), true, "HTTP 404", "nothing was saved")
	saved, _ := os.ReadFile(filepath.Join(p.Setup.Workspace, "archive.gz"))
	if entries, _ := os.ReadDir(p.Setup.Workspace); len(entries) != 1 || !bytes.Equal(saved, archive.Bytes()) {
		t.Errorf("saved %q, in %v", saved, entries)
	}
}

func FuzzConvert(f *testing.F) {
	f.Add([]byte(`<meta charset=gbk><base href=//a><main><table><tr><td rowspan=3><ul><li><a href=b>c`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var doc document
		doc.addHTML(body{data: data, mediaType: "text/html"}.text(), &url.URL{Scheme: "http", Host: "site.test"}, mainContent)
		if page, err := doc.page(0); err != nil || len(page.Text) > 2*pageSize {
			t.Errorf("%d bytes, %v", len(page.Text), err)
		}
	})
}
