// What stands before the scripted provider in the tests of network settings: front.ts PROVIDER.
// It prints its ports as one line of JSON, and then a line for each request.

import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { zstdDecompressSync } from "node:zlib";

const provider = process.argv[2];
const ca = readFileSync("ca.pem");
const tls = { ca, key: readFileSync("server.key"), cert: readFileSync("server.pem") };
const ports = {};

function relay(name) {
  return async (request, response) => {
    const path = new URL(request.url, provider).pathname;
    if (path.endsWith("/accounts/check")) {
      const origin = `https://127.0.0.2:${ports.regional}`;
      const routing = { workspace_backend_origin: origin, account_routing_override: "us" };
      return response.end(JSON.stringify({ accounts: [{ id: "team", ...routing }] }));
    }
    if (request.method !== "POST" || !/\/(messages|responses)$/.test(path)) {
      const status = { responses: 426, models: 404 }[path.split("/").at(-1)] ?? 200;
      return response.writeHead(status, { "content-type": "application/json" }).end("{}");
    }
    console.log(name, request.headers["x-openai-account-routing-override"] ?? "-");
    const { "content-encoding": encoding, "content-length": _, ...headers } = request.headers;
    const packed = Buffer.concat(await request.toArray());
    const onward = http.request(provider + path, { method: "POST", headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    onward.end(encoding === "zstd" ? zstdDecompressSync(packed) : packed);
  };
}

// Like a company's proxy, this reaches the provider and none of the user's own ports.
const proxy = http.createServer((request, response) => {
  if (new URL(request.url).hostname === "127.0.0.1") return response.writeHead(502).end();
  relay("proxy")(request, response);
});
proxy.on("connect", (request, socket) => {
  console.log("tunnel -");
  const onward = net.connect(Number(request.url.split(":")[1]), "127.0.0.2");
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  socket.pipe(onward).pipe(socket);
  for (const end of [socket, onward]) end.on("error", () => {});
});

const servers = {
  proxy,
  global: https.createServer(tls, relay("global")),
  regional: https.createServer(tls, relay("regional")),
  mutual: https.createServer({ ...tls, requestCert: true }, relay("mutual")),
};
for (const [name, server] of Object.entries(servers)) {
  await new Promise((listening) => server.listen(0, "127.0.0.2", listening));
  ports[name] = server.address().port;
}
console.log(JSON.stringify(ports));
