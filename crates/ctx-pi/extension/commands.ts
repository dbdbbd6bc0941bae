/** The `/ctx` and `/ctx-*` commands. The sidecar runs them. */

import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { IS_SUPPORTED } from "./host.ts";
import { compact, type Link } from "./link.ts";
import { switchMasking } from "./masking.ts";
import type { Command } from "./protocol.ts";

const STATUS = { status: "Show what ctx omits, what that saves, and why it waits" };
/** These commands change what is sent, so they wait for the run to end. */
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

/** The commands of `/ctx` that change what is sent. */
const STEERING = ["cut", "off", "on", "pin", "unpin", "reset"];
const USAGE = `/ctx [show --all]          what the model has, why, and what that saves
/ctx cut                   cut now, and say what that costs
/ctx off|on [cuts|masking] switch these for this conversation
/ctx pin [--undo] PATH|REF keep it whole
/ctx reset                 undo the cuts
/ctx allow [STAND-IN]      list the masked values, or mark one as not secret
/ctx reveal NAME           show a value, on your screen only`;

export function registerCommands(pi: ExtensionAPI, link: Link): void {
  const commands = IS_SUPPORTED ? { ...STATUS, ...EDITS, ...SETTINGS } : STATUS;
  for (const [name, description] of Object.entries(commands)) {
    pi.registerCommand(`ctx-${name}`, {
      description,
      handler: (args, ctx) => runOrWarn(link, ctx, name, args),
    });
  }
  if (!IS_SUPPORTED) return;
  pi.registerCommand("ctx", {
    description: "Show what the model has and what that saves, or steer it",
    handler: (args, ctx) => runTyped(link, ctx, args),
  });
}

/** `/ctx`, with the words that it has in every host. */
async function runTyped(link: Link, ctx: ExtensionCommandContext, typed: string): Promise<void> {
  const [first = "", ...words] = typed.trim().split(/\s+/);
  const name = first.toLowerCase() || "show";
  if (name === "off" || name === "on") {
    const named = words.map((word) => word.toLowerCase());
    if (named.some((word) => word !== "cuts" && word !== "masking")) return ctx.ui.notify(USAGE);
    const switches = named.length > 0 ? named : name === "on" ? ["cuts", "masking"] : ["cuts"];
    if (switches.includes("cuts")) await runOrWarn(link, ctx, name, "");
    // Pi shows only the latest notice, and a change to masking matters more.
    const isNews = !switches.includes("cuts") || link.masking !== (name === "on");
    if (switches.includes("masking") && isNews) switchMasking(link, ctx, name);
    await link.tell(ctx, { type: "sync" });
  } else if (name === "allow" && words.length === 0) {
    await runOrWarn(link, ctx, "masked", "");
  } else if (name === "pin" && words.includes("--undo")) {
    await runOrWarn(link, ctx, "unpin", words.filter((word) => word !== "--undo").join(" "));
  } else if (["show", "status", "allow", "reveal", ...STEERING].includes(name)) {
    await runOrWarn(link, ctx, name === "status" ? "show" : name, words.join(" "));
  } else {
    ctx.ui.notify(USAGE);
  }
}

async function runOrWarn(
  link: Link,
  ctx: ExtensionCommandContext,
  name: string,
  args: string,
): Promise<void> {
  if (name in EDITS || STEERING.includes(name)) await ctx.waitForIdle();
  await run(link, ctx, { type: "command", name, args }).catch((error: Error) => {
    const typed = name in { ...STATUS, ...EDITS, ...SETTINGS } ? `/ctx-${name}` : `/ctx ${name}`;
    const text = `State: paused; the stubs in force stay\nLast error: ${error.message}`;
    ctx.ui.notify(`ctx cannot run ${typed}\n${text}`, "warning");
  });
}

async function run(link: Link, ctx: ExtensionCommandContext, command: Command): Promise<void> {
  // Sync first, so that the report mentions a sidecar that has died since the last call.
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
