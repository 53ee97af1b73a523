// Installed by `mcpdesk pi-extension`, which overwrites this file.
// It only passes words to the mcpdesk program and shows the answer.
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";

const [program, ...flags]: string[] = ["mcpdesk"];

interface Answer {
  text: string;
  level: "info" | "warning" | "error";
  /** What can follow: a menu's entries, or completions. */
  choices: { label: string; value: string }[];
}

export default function (pi: ExtensionAPI): void {
  let cwd: string = process.cwd();

  async function ask(mode: string, words: string): Promise<Answer> {
    const { stdout, stderr } = await pi.exec(program, [...flags, "pi-command", mode, "--", words], { cwd });
    try {
      return JSON.parse(stdout);
    } catch {
      return { text: stderr || `${program}?`, level: "error", choices: [] };
    }
  }

  async function handler(words: string, context: ExtensionCommandContext): Promise<void> {
    cwd = context.cwd;
    const { text, level, choices } = await ask("run", words);
    if (choices.length === 0 || !context.hasUI) return context.ui.notify(text, level);
    const label = await context.ui.select(text, choices.map((choice) => choice.label));
    const chosen = choices.find((choice) => choice.label === label);
    if (chosen) await handler(chosen.value, context);
  }

  pi.registerCommand("mcpdesk", {
    description: "MCP: status, get, doctor, approve, enable, disable",
    getArgumentCompletions: async (prefix: string) => (await ask("complete", prefix)).choices,
    handler,
  });
}
