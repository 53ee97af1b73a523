#!/usr/bin/env node
// client.mjs ROUTES CALLS: prints all that the official client gets on each route, in each protocol era.
//
// ROUTES has, by name, either `command` as a list of words, or `url` with `sse` or `token`. A route may have a `prefix`
// before the names of its tools. CALLS has the arguments to call each tool with.
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "./modules.mjs";

const { Client, SSEClientTransport, StreamableHTTPClientTransport } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");
const [routes, calls] = process.argv.slice(2).map((text) => JSON.parse(text));

function transportTo({ command, url, sse, token }) {
  if (command) return new StdioClientTransport({ command: command[0], args: command.slice(1), env: process.env, stderr: "ignore" });
  if (sse) return new SSEClientTransport(new URL(url));
  return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} } });
}

const outcome = (answer) => answer.catch(({ code, message }) => ({ error: { code, message } }));

async function observe(route, mode) {
  const capabilities = { elicitation: { form: {} }, sampling: {} };
  const client = new Client({ name: "rig", version: "1" }, { capabilities, versionNegotiation: { mode } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Işıl" } }));
  client.setRequestHandler("sampling/createMessage", () => ({ role: "assistant", model: "none", content: { type: "text", text: "sampled" } }));
  await client.connect(transportTo(route));
  // Some servers add tools once they have heard what the client can do.
  await sleep(200);

  const offered = client.getServerCapabilities();
  const seen = { protocol: client.getNegotiatedProtocolVersion(), instructions: client.getInstructions() ?? null, calls: {} };
  seen.tools = (await client.listTools()).tools;
  for (const [name, input] of Object.entries(calls)) {
    seen.calls[name] = await outcome(client.callTool({ name: (route.prefix ?? "") + name, arguments: input }));
  }
  if (offered.prompts) {
    seen.prompts = (await client.listPrompts()).prompts;
    seen.firstPrompt = seen.prompts[0] && (await outcome(client.getPrompt({ name: seen.prompts[0].name })));
  }
  if (offered.resources) {
    seen.resources = (await client.listResources()).resources;
    seen.templates = (await client.listResourceTemplates()).resourceTemplates;
    seen.firstResource = seen.resources[0] && (await outcome(client.readResource({ uri: seen.resources[0].uri })));
  }
  await client.close();
  return seen;
}

async function waitFor(url) {
  for (let tries = 0; tries < 300; tries++) {
    if (await fetch(url, { method: "OPTIONS" }).catch(() => null)) return;
    await sleep(100);
  }
}

const seen = { legacy: {}, auto: {} };
for (const [name, route] of Object.entries(routes)) {
  if (route.url) await waitFor(route.url);
  await Promise.all(Object.keys(seen).map(async (mode) => (seen[mode][name] = await observe(route, mode))));
}
process.stdout.write(JSON.stringify(seen), () => process.exit());
