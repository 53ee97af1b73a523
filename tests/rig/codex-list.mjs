#!/usr/bin/env node
// Has the real Codex start its MCP servers, and prints the tools that it gets from each. No account is needed.
import { spawn } from "node:child_process";
import readline from "node:readline";

const codex = spawn("codex", ["app-server"], { stdio: ["pipe", "pipe", "ignore"], timeout: 50_000 });
const send = (message) => codex.stdin.write(`${JSON.stringify(message)}\n`);

send({ id: 1, method: "initialize", params: { clientInfo: { name: "rig", version: "1" } } });
for await (const line of readline.createInterface({ input: codex.stdout })) {
  const { id, result } = JSON.parse(line);
  if (id === 1) {
    send({ method: "initialized" });
    send({ id: 2, method: "mcpServerStatus/list", params: {} });
  } else if (id === 2) {
    for (const { name, tools } of result.data) console.log(`${name}: ${Object.keys(tools).join(" ")}`);
    break;
  }
}
codex.kill();
