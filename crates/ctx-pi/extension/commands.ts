/** The `/ctx-*` commands. The sidecar runs them. */

import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { IS_SUPPORTED } from "./host.ts";
import { compact, type Link } from "./link.ts";
import type { Command } from "./protocol.ts";

const STATUS = { status: "Show what ctx omits, what that saves, and why it waits" };
/** These change what is sent, so they wait for the run to end. */
const EDITS = {
  prune: "Cut old results now, if that is safe and pays",
  reset: "Send this branch's results whole again",
  pin: "Keep a path, or a result by its ref, whole",
  unpin: "Let a pinned path or result be cut again",
};
const SETTINGS = {
  settings: "Switch automatic pruning, or choose a classifier",
  allow: "Mark a masked value as not secret, or list or undo that",
  reveal: "Show what the last answer's stand-ins stand for, on your screen only",
};

export function registerCommands(pi: ExtensionAPI, link: Link): void {
  const commands = IS_SUPPORTED ? { ...STATUS, ...EDITS, ...SETTINGS } : STATUS;
  for (const [name, description] of Object.entries(commands)) {
    pi.registerCommand(`ctx-${name}`, {
      description,
      handler: async (args, ctx) => {
        if (name in EDITS) await ctx.waitForIdle();
        await run(link, ctx, { type: "command", name, args }).catch((error: Error) => {
          const text = `State: paused; the stubs in force stay\nLast error: ${error.message}`;
          ctx.ui.notify(`ctx cannot run /ctx-${name}\n${text}`, "warning");
        });
      },
    });
  }
}

async function run(link: Link, ctx: ExtensionCommandContext, command: Command): Promise<void> {
  // First, so that a child that has died since the last call is in the report.
  await link.ask(ctx, { type: "sync" });
  const action = await link.ask(ctx, {
    ...command,
    lastError: link.lastError,
    addedMs: link.addedMs,
  });
  if (action?.type === "compact") {
    await compact(ctx);
    await run(link, ctx, { ...command, compacted: true });
  } else if (action?.type === "ask") {
    const labels = action.choices.map((choice) => choice.label);
    const label = await ctx.ui.select(action.title, labels);
    const choice = action.choices.find((choice) => choice.label === label);
    if (choice) await run(link, ctx, { ...command, args: choice.args });
  }
}
