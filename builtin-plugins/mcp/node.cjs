// Loaded into each Node process of a server that has a network. Where Node does not know NODE_USE_ENV_PROXY,
// it leads fetch and the default agents to the jail's proxy. It guards nothing: the jail has no other way out.
"use strict";

if (!process.allowedNodeEnvironmentFlags.has("--use-env-proxy") && !process.versions.bun && !process.versions.deno && process.env.http_proxy) {
  const [http, https, net, tls] = ["http", "https", "net", "tls"].map((name) => require(name));
  const proxy = new URL(process.env.http_proxy);

  // The granted ports of the loopback are on the jail's own, as are the proxy and whatever the server listens on.
  const isNear = (host) => /^(localhost|127(\.\d+){3}|::1)$/.test(host);

  const tunnel = (host, port, done) => {
    const target = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
    http
      .request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path: target, headers: { host: target }, agent: false })
      .on("error", done)
      .on("connect", (response, socket) => {
        if (response.statusCode === 200) return done(null, socket);
        socket.destroy();
        done(new Error(`the jail's proxy answered ${response.statusCode} for ${target}`));
      })
      .end();
  };

  for (const { globalAgent: agent } of [http, https]) {
    const direct = agent.createConnection;
    agent.createConnection = (options, done) => {
      if (options.socketPath || isNear(options.host)) return direct.call(agent, options, done);
      tunnel(options.host, options.port, (error, socket) => {
        if (error) done(error);
        else done(null, agent.protocol === "https:" ? tls.connect({ ...options, socket }) : socket);
      });
    };
  }

  const connect = ({ hostname, port, protocol }, done) => {
    const host = hostname.replace(/^\[|\]$/g, "");
    const secure = protocol === "https:";
    port = Number(port) || (secure ? 443 : 80);
    const ready = (socket, event) => socket.once("error", done).once(event, () => done(null, socket.off("error", done)));
    const overTLS = (socket) => ready(tls.connect({ socket, host, port, servername: net.isIP(host) ? undefined : host }), "secureConnect");
    if (isNear(host)) return void (secure ? overTLS() : ready(net.connect({ host, port }), "connect"));
    tunnel(host, port, (error, socket) => (error ? done(error) : secure ? overTLS(socket) : done(null, socket)));
  };

  // Node does not export the class of fetch's dispatcher. To touch Headers makes one, under the name that all copies of undici share.
  const shared = Symbol.for("undici.globalDispatcher.1");
  const Agent = globalThis.Headers && globalThis[shared]?.constructor;
  if (Agent?.name.endsWith("Agent") && !Agent.name.includes("Proxy")) globalThis[shared] = new Agent({ connect });
}
