<?xml version="1.0" encoding="utf-8" ?>
<rss version="2.0"><channel><title>Bing: go</title><link>http://www.bing.com:80/search?q=go</link><description>Search results</description>
<image><url>http://www.bing.com:80/s/a/rsslogo.gif</url><title>go</title><link>http://www.bing.com:80/search?q=go</link></image>
<item><title>Go &amp; more</title><link>https://feed.example/go</link><description>From the&nbsp;feed.</description><pubDate>Mon, 21 Dec 2026 08:00:00 GMT</pubDate></item>
</channel></rss>
