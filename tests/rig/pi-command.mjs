#!/usr/bin/env node
// Types a slash command into the real Pi agent, and picks from each menu that it opens.
//
//   pi-command.mjs READER COMMAND [CHOICE_PREFIX...]
//
// Prints {"shown": the last notification, "requests": how many requests reached the model}.
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";

const [reader, command, ...choices] = process.argv.slice(2);
let requests = 0;
let shown = null;

const model = http.createServer((_, response) => {
  requests += 1;
  response.writeHead(400).end();
});
await new Promise((listening) => model.listen(0, "127.0.0.1", listening));

const modelsFile = path.join(os.homedir(), ".pi", "agent", "models.json");
const provider = { baseUrl: `http://127.0.0.1:${model.address().port}/v1`, api: "openai-completions", apiKey: "none", models: [{ id: "counted" }] };
fs.writeFileSync(modelsFile, JSON.stringify({ providers: { rig: provider } }), { flag: "wx" });
process.on("exit", () => fs.rmSync(modelsFile));

const program = fs.realpathSync(path.join(process.env.RIG_DIR, reader, "node_modules", ".bin", "pi"));
const flags = ["--mode", "rpc", "--offline", "--no-session", "--approve", "--provider", "rig", "--model", "counted"];
const pi = spawn(process.execPath, [program, ...flags], { stdio: ["pipe", "pipe", "inherit"] });
const send = (message) => pi.stdin.write(`${JSON.stringify(message)}\n`);
setTimeout(() => pi.kill(), 50_000).unref();

readline.createInterface({ input: pi.stdout }).on("line", (line) => {
  const event = line.startsWith("{") ? JSON.parse(line) : {};
  if (event.method === "select") {
    const prefix = choices.shift();
    send({ type: "extension_ui_response", id: event.id, value: event.options.find((option) => option.startsWith(prefix)) });
  }
  if (event.method === "notify") shown = event.message;
  // A model turn, if the command caused one, would have begun by then.
  if (event.type === "response" && event.command === "prompt") setTimeout(() => pi.stdin.end(), 500);
});
send({ type: "prompt", message: command });

pi.on("exit", () => {
  console.log(JSON.stringify({ shown, requests }));
  process.exit(0);
});
