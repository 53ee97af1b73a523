// The real Pi agent in RPC mode, with a model on loopback, so that no account is needed.
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

export const modulesOf = (reader) => path.join(process.env.RIG_DIR, reader, "node_modules");

// Types `prompt`, and returns when Pi has ended. `model` answers its requests, and `hear` gets each event.
export async function runPi({ reader, flags = [], prompt, model, hear }) {
  const server = http.createServer(model);
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));

  const folder = process.env.PI_CODING_AGENT_DIR ?? path.join(os.homedir(), ".pi", "agent");
  const modelsFile = path.join(folder, "models.json");
  const provider = { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, api: "openai-completions", apiKey: "none", models: [{ id: "scripted" }] };
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(modelsFile, JSON.stringify({ providers: { rig: provider } }), { flag: "wx" }); // never over a real one
  process.on("exit", () => fs.rmSync(modelsFile));

  const program = fs.realpathSync(path.join(modulesOf(reader), ".bin", "pi"));
  const usual = ["--mode", "rpc", "--offline", "--no-session", "--approve", "--provider", "rig", "--model", "scripted"];
  const pi = spawn(process.execPath, [program, ...usual, ...flags], { stdio: ["pipe", "pipe", "inherit"], timeout: 50_000 });
  const send = (message) => pi.stdin.write(`${JSON.stringify(message)}\n`);
  const controls = { choose: (event, value) => send({ type: "extension_ui_response", id: event.id, value }), end: () => pi.stdin.end() };
  readline.createInterface({ input: pi.stdout }).on("line", (line) => line.startsWith("{") && hear(JSON.parse(line), controls));
  send({ type: "prompt", message: prompt });
  await new Promise((ended) => pi.on("exit", ended));
}
