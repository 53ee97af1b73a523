#!/usr/bin/env node
// with-token.mjs PORT: listens on a free port, which it prints, and passes each request on to PORT with
// $MCPDESK_TOKEN as its bearer token. The conformance suite has no way to send one itself.
import http from "node:http";

const forwarder = http.createServer((request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${process.env.MCPDESK_TOKEN}` };
  const onward = http.request({ host: "127.0.0.1", port: process.argv[2], method: request.method, path: request.url, headers }, (answer) => {
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.pipe(response);
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
});
forwarder.listen(0, "127.0.0.1", () => console.log(forwarder.address().port));
