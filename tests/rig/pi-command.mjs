#!/usr/bin/env node
// Types a slash command into the real Pi agent, and picks from each menu that it opens.
//
//   pi-command.mjs READER COMMAND [CHOICE_PREFIX...]
//
// Prints {"shown": the last notification, "requests": how many requests reached the model}.
import { runPi } from "./pi.mjs";

const [reader, command, ...choices] = process.argv.slice(2);
let requests = 0;
let shown = null;

function model(_, response) {
  requests += 1;
  response.writeHead(400).end();
}

function hear(event, { choose, end }) {
  if (event.method === "select") {
    const prefix = choices.shift();
    choose(event, event.options.find((option) => option.startsWith(prefix)));
  }
  if (event.method === "notify") shown = event.message;
  if (event.type === "response" && event.command === "prompt") {
    // A model turn that a command caused would have begun by then. Ordinary text waits for its turn, however busy the machine.
    setInterval(() => (command.startsWith("/") || requests > 0) && end(), 500);
  }
}

await runPi({ reader, prompt: command, model, hear });
console.log(JSON.stringify({ shown, requests }));
process.exit(0);
