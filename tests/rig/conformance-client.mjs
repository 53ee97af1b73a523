#!/usr/bin/env node
// conformance-client.mjs URL: the client that the conformance suite runs. It does what a person and their
// assistant would: makes a card, signs in when told to, and calls each tool through the card's exported entry.
// With a page's address in place of URL and VISIT set, it is the browser.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import readline from "node:readline";

const url = process.argv.at(-1);
if (process.env.VISIT) process.exit((await fetch(url)).ok ? 0 : 1);

const scenario = process.env.MCP_CONFORMANCE_SCENARIO;
const given = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const clientId = scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : given.client_id;
const code = scenario.replace(/\W/g, "-");
const oauth = !scenario.startsWith("auth/") ? [] : clientId ? ["--oauth-client-id", clientId] : ["--param", "OAUTH=1"];
execFileSync("mcpdesk", ["add", code, "--scope", "project", "--url", url, "--allow", "*", "--timeout", "20000", ...oauth]);
const entry = JSON.parse(fs.readFileSync(".mcp.json")).mcpServers[code];

function signIn() {
  const env = { ...process.env, VISIT: "1", BROWSER: import.meta.filename, SECRET: given.client_secret };
  const flags = given.client_secret ? ["--client-secret", "@SECRET"] : [];
  if (spawnSync("mcpdesk", ["login", code, ...flags], { env, stdio: "inherit" }).status) process.exit(1);
}

// An assistant accepts a form as it is offered.
const defaults = ({ properties }) => Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, field.default]));

async function converse() {
  const guard = spawn(entry.command, entry.args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = readline.createInterface({ input: guard.stdout })[Symbol.asyncIterator]();
  const send = (message) => guard.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  async function request(method, params) {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value);
      if (message.method === "elicitation/create") send({ id: message.id, result: { action: "accept", content: defaults(message.params.requestedSchema) } });
      else if (message.error) throw new Error(message.error.message);
      else if (message.result?.isError) throw new Error(message.result.content[0].text);
      else if (message.result) return message.result;
    }
  }
  try {
    await request("initialize", { protocolVersion: "2025-11-25", capabilities: { elicitation: {} }, clientInfo: { name: "assistant", version: "1" } });
    send({ method: "notifications/initialized" });
    for (const { name } of (await request("tools/list", {})).tools) await request("tools/call", { name, arguments: { a: 1, b: 2 } });
  } finally {
    guard.stdin.end();
  }
}

for (let signIns = 0; ; signIns++) {
  try {
    await converse();
    break;
  } catch (error) {
    if (!error.message.includes("mcpdesk login") || signIns === 3) throw error;
    signIn();
  }
}
