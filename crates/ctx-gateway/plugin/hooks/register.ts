/**
 * ctx's mod for Claude Code. It leads requests through the gateway, and has ctx judge tool calls.
 */

import { CTX } from "./program.ts";

/** The part of Claude Code's interface for mods that this uses. */
interface Engine {
  clock: { every(ms: number, work: () => void): { cancel(): void } };
  command: { register(command: Event): Promise<unknown> };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<void>;
  };
  process: {
    run(words: string[], options: { stdin: string; cwd?: string }): Promise<Exit>;
  };
  session: { id(): Promise<string>; cwd(): Promise<string>; root(): Promise<string> };
  ui: { ask(question: string, choices: string[]): Promise<string>; log(text: string): void };
}
type Exit = { exitCode: number; stdout: string; stderr: string };
type Event = Record<string, unknown>;
type Next = (event: Event) => Promise<unknown> & AsyncGenerator<unknown, unknown>;
type Hook = ($: Engine, event: Event, next: Next) => unknown;
type On = (name: string, hook: Hook) => { catch(hook: Hook): void };

interface Dialog {
  text: string;
  scope: string;
  grants: string[];
  standIns: string[];
  unattended: string;
}

/** What `ctx hook claude` answers. */
interface Reply {
  variables: Record<string, string | undefined>;
  notices: string[];
  /** Lines that only a user who is watching needs. */
  news: string[];
  /** The switches that are set, and not by the user. */
  ignored: string[];
  /** ctx cannot work, and the user has switched masking off. Nothing else is given. */
  isOff?: true;
  input?: Event;
  deny?: string;
  ask?: Dialog;
}
type Verdict = Pick<Reply, "input" | "deny">;

const RECALL_TOOL = "mcp__plugin_ctx_ctx__ctx_recall";
const MARKER = /CTX_SECRET_|\[ctx omitted |ctx[\s\\"']+(allow|off|reveal)/;
const COMMAND = {
  name: "ctx",
  description: "Show what the model has and what that saves, or steer it",
  argumentHint: "[cut | off | on | pin | reset | allow | reveal | help]",
  immediate: true,
};
/** A prefix that makes the base URL invalid, so that no request can leave. */
const CLOSED = "ctx-has-no-gateway:";
const UNCHECKED = "Blocked by ctx: it could not check the stand-in or stub in this call.";
const REINSTALL = "run `ctx install claude`, or restart Claude Code if you have uninstalled ctx";
/** Claude Code repeats a request without asking its mods, so a timer looks after the gateway. */
const WATCH_MS = 2000;
/** No event says that an edit of the settings has put their base URL back, so a timer looks. */
const GUARD_MS = 50;

/** The base URL that the mod has set, and the one that it replaced. */
let routed: string | undefined;
let replaced: string | undefined;
/** The folder that Claude Code was started in, which its relative paths start from. */
let startFolder: string | undefined;
let isInteractive = true;
let hasCommand = false;
/** Two reports at once could each start a gateway for a new base URL. */
const reports = newQueue();
/**
 * The base URL and `routed` change in separate steps. Between them, the timer would take the
 * gateway's URL for a new one, and close it under a request.
 */
const urlChanges = newQueue();
/** What the user has allowed for this session. */
const granted: string[] = [];
const told = new Set<string>();
/** What a run without a terminal will print as it ends. */
const untold = new Set<string>();

class MissingProgram extends Error {}
class SwitchedOff extends Error {}

/** Makes a function that starts each piece of work once the one before has ended. */
function newQueue(): <Result>(work: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => undefined);
    return result;
  };
}

function tellUser($: Engine, text: string): void {
  $.ui.log(text);
  if (!isInteractive) untold.add(text);
}

function tellUserOnce($: Engine, text: string): void {
  if (!told.has(text)) tellUser($, text);
  told.add(text);
}

async function runHook<Answer = Reply>($: Engine, message: Event): Promise<Answer> {
  const words = [CTX, "hook", "claude"];
  const stdin = JSON.stringify(message);
  // The start folder may have been removed, so the root folder is the fallback.
  const exit = await $.process
    .run(words, { stdin, cwd: startFolder })
    .catch(() => $.process.run(words, { stdin, cwd: "/" }))
    .catch(() => undefined);
  if (exit?.exitCode === 0 && exit.stdout.startsWith("{")) return JSON.parse(exit.stdout);
  if (exit?.stderr.startsWith("error: ")) throw new Error(exit.stderr.slice(7).trim());
  throw new MissingProgram(`its program ${CTX} is missing or damaged; ${REINSTALL}`);
}

/** The base URL, without the `CLOSED` prefix if it has one. */
async function intendedUrl($: Engine): Promise<string> {
  const current = (await $.env.get("ANTHROPIC_BASE_URL")) ?? "";
  return current.startsWith(CLOSED) ? current.slice(CLOSED.length) : current;
}

async function close($: Engine): Promise<void> {
  await $.env.set("ANTHROPIC_BASE_URL", CLOSED + (await intendedUrl($)));
}

/** Says whether the base URL is the gateway's, and closes it if it is not. */
async function closeUnlessRouted($: Engine): Promise<boolean> {
  const isRouted = routed !== undefined && (await $.env.get("ANTHROPIC_BASE_URL")) === routed;
  if (!isRouted) await close($);
  return isRouted;
}

/** Opens the base URL, and leaves it unguarded. */
async function stopRouting($: Engine): Promise<void> {
  routed = undefined;
  await $.env.set("ANTHROPIC_BASE_URL", (await intendedUrl($)) || undefined);
}

/**
 * Any edit of a settings file puts the settings' own base URL back. This undoes that, and says
 * whether the base URL is now the gateway's or is closed.
 */
async function putRouteBack($: Engine): Promise<boolean> {
  const current = (await $.env.get("ANTHROPIC_BASE_URL")) ?? "";
  if (routed === undefined || current === routed || current.startsWith(CLOSED)) return true;
  if (current !== replaced) return false;
  await $.env.set("ANTHROPIC_BASE_URL", routed);
  return true;
}

/** Calls `putRouteBack`. A base URL that is new is closed until it has a gateway. */
async function guardRoute($: Engine): Promise<void> {
  const isNew = await urlChanges(async () => {
    if (await putRouteBack($)) return false;
    await close($);
    return true;
  });
  if (isNew) await route($, { event: "route" });
}

/**
 * Whether the user wants to go on without ctx after `error`. Only ctx can tell who set the switch.
 */
async function goesOnWithout($: Engine, error: unknown): Promise<boolean> {
  const isSet = /^(off|0|false|no)$/i.test((await $.env.get("CTX_MASK"))?.trim() ?? "");
  return error instanceof SwitchedOff || (isSet && error instanceof MissingProgram);
}

/** Tells ctx of `event`, and puts its running gateway in front of the base URL. */
function report($: Engine, event: Event): Promise<Reply> {
  return reports(() => reportNow($, event));
}

async function reportNow($: Engine, event: Event): Promise<Reply> {
  const url = await urlChanges(() => putRouteBack($).then(() => intendedUrl($)));
  const place = { cwd: await $.session.cwd(), root: await $.session.root() };
  const session = await $.session.id();
  const reply = await runHook($, { session, url, ...place, ...event });
  if (reply.isOff) throw new SwitchedOff("ctx is not running");
  const isRouted = await urlChanges(() => routeUnlessEdited($, url, reply.variables));
  // A `claude` that a command starts would take an inherited switch for its user's.
  if (reply.ignored.includes("CTX_MASK")) await $.env.set("CTX_MASK", undefined);
  if (reply.ignored.includes("CTX_RESTORE")) await $.env.set("CTX_RESTORE", undefined);
  for (const notice of reply.notices) tellUser($, notice);
  for (const line of isInteractive ? reply.news : []) $.ui.log(line);
  // The next gateway has to be told of a request that is about to come.
  if (!isRouted) await reportNow($, event.event === "request" ? event : { event: "route" });
  return reply;
}

/**
 * Puts the gateway of `variables` in front of `url`, and says whether it did. If the user has edited
 * the base URL since it was `url`, that gateway leads to the wrong place, so the URL is closed.
 */
async function routeUnlessEdited(
  $: Engine,
  url: string,
  variables: Reply["variables"],
): Promise<boolean> {
  await setOtherVariables($, variables);
  await putRouteBack($);
  if ((await intendedUrl($)) !== url) {
    await close($);
    return false;
  }
  if (url !== routed) replaced = url;
  routed = variables.ANTHROPIC_BASE_URL;
  await $.env.set("ANTHROPIC_BASE_URL", routed);
  return true;
}

/** Sets all of `variables` but the base URL. A mod has to spell out each one that it sets. */
async function setOtherVariables($: Engine, variables: Reply["variables"]): Promise<void> {
  if (variables.NO_PROXY) await $.env.set("NO_PROXY", variables.NO_PROXY);
  if (variables.no_proxy) await $.env.set("no_proxy", variables.no_proxy);
  if (variables.ENABLE_TOOL_SEARCH) await $.env.set("ENABLE_TOOL_SEARCH", "true");
  if (variables.CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING) {
    await $.env.set("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1");
  }
  await $.env.set("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1");
}

/**
 * Calls `report`. If that fails, requests are blocked, and the result is the reason to show the
 * user.
 */
async function route($: Engine, event: Event): Promise<string | undefined> {
  try {
    await report($, event);
    return undefined;
  } catch (error) {
    if (await goesOnWithout($, error)) {
      await urlChanges(() => stopRouting($));
      return undefined;
    }
    const cause = (error as Error).message;
    const isRouted = await urlChanges(() => closeUnlessRouted($));
    if (isRouted && error instanceof MissingProgram && event.event !== "prompt") {
      // The gateway serves the rest of the turn, and stops the calls that the mod cannot check.
      tellUserOnce($, `${cause}.`);
      return undefined;
    }
    return `ctx sent nothing: ${cause}. To work without ctx, start Claude Code with CTX_MASK=off.`;
  }
}

/** Has ctx judge `call`, and asks the user if needed. `once` are the grants for this call alone. */
async function judge($: Engine, call: Event, once: string[]): Promise<Verdict> {
  const { tool, tool_use_id: _id, agentId: agent, ...input } = call;
  const allGranted = [...granted, ...once];
  const reply = await report($, { event: "call", agent, tool, input, granted: allGranted });
  const { ask, deny } = reply;
  if (!ask) {
    if (deny && !isInteractive) tellUser($, deny);
    return reply;
  }
  const block = "Block";
  const allowOnce = "Allow once";
  const notSecret = "Not a secret";
  const allowAlways = `Allow in ${ask.scope}, for this session`;
  const choices = [block, allowOnce, allowAlways, notSecret];
  const choice = await $.ui.ask(ask.text, choices).catch(() => tellUser($, ask.unattended));
  switch (choice) {
    case undefined:
    case block:
      return { deny };
    case allowOnce:
      return judge($, call, [...once, ...ask.grants]);
    case allowAlways:
      granted.push(...ask.grants);
      return judge($, call, once);
    case notSecret: {
      const saved = await report($, { event: "not-secret", agent, standIns: ask.standIns });
      return saved.deny ? saved : judge($, call, once);
    }
    default:
      return { deny: `${deny}\n\nThe user answered: ${choice}` };
  }
}

/**
 * Runs `/ctx`. The model would read a command's own text, so the answer goes to the screen alone.
 */
async function runCommand($: Engine, words: unknown): Promise<void> {
  const place = { session: await $.session.id(), cwd: await $.session.cwd() };
  const message = { event: "command", words: words ?? "", isInteractive, ...place };
  const { text } = await runHook<{ text: string }>($, message).catch((error: Error) => ({
    text: `${error.message}.`,
  }));
  // Claude Code shows a line break in one entry as a fault.
  for (const line of text.split("\n").filter((line) => line.trim())) tellUser($, line);
}

export function register(on: On): void {
  on("session.start", async ($, event, next) => {
    startFolder = event.cwd as string;
    isInteractive = event.isInteractive === true;
    await route($, { event: "route" });
    $.clock.every(GUARD_MS, () => void guardRoute($));
    // Another plugin may have the name. The shell's commands then still work.
    hasCommand = await $.command.register(COMMAND).then(
      () => true,
      () => hasCommand,
    );
    return next(event);
  });

  // A command such as /btw makes a request outside any turn. If routing fails, none can leave.
  on("command.run", async ($, event, next) => {
    if (hasCommand && event.command === COMMAND.name) {
      await runCommand($, event.args);
      return {};
    }
    await route($, { event: "route" });
    return next(event);
  });

  on("session.compact", async ($, event, next) => {
    const failure = await route($, { event: "route" });
    return failure ? { skip: failure } : next(event);
  });

  on("prompt.submit", async ($, event, next) => {
    const failure = await route($, { event: "prompt" });
    return failure ? { drop: failure } : next(event);
  });

  on("turn.step", async function* ($, event, next) {
    const request = { event: "request", agent: event.agentId };
    const failure = await route($, request);
    if (failure) {
      yield { kind: "text", index: 0, text: failure };
      const { turnId, index } = event;
      return { turnId, index, answer: failure, toolUses: [], stopReason: "end_turn", usage: null };
    }
    // A timer reads the main thread's folder, so it is given this thread's.
    const again = { ...request, cwd: await $.session.cwd() };
    const watch = $.clock.every(WATCH_MS, () => void route($, again));
    try {
      return yield* next(event);
    } finally {
      watch.cancel();
    }
  });

  on("turn.complete", async ($, event, next) => {
    await route($, { event: "turn-end", agent: event.agentId });
    return next(event);
  });

  on("classic.SessionEnd", async ($, event, next) => {
    const lines = [...untold].map((text) => `ctx: ${text}`);
    untold.clear();
    await $.env.set("CTX_UNTOLD", lines.length > 0 ? lines.join("\n") : undefined);
    return next(event);
  });

  on("tool.check", async (_$, event, next) =>
    event.tool === RECALL_TOOL ? { decision: "allow" } : next(event),
  );

  on("tool.call", async ($, event, next) => {
    // A tool can make a request of its own, as Read does to count a large file's tokens.
    await guardRoute($);
    if (!MARKER.test(JSON.stringify(event))) return next(event);
    const { deny, input } = await judge($, event, []).catch(
      (error: Error): Verdict => ({ deny: `${UNCHECKED} The cause: ${error.message}.` }),
    );
    return deny ? { deny } : next({ ...event, ...input });
  }).catch((_$, event, next) =>
    MARKER.test(JSON.stringify(event)) ? { deny: UNCHECKED } : next(event),
  );
}
