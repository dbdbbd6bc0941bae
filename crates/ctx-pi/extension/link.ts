/** Keeps a sidecar running and up to date, and handles the parts that all its replies share. */

import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { Handover } from "./body.ts";
import { Branch, Cursor, slim } from "./branch.ts";
import { classify, listClassifiers } from "./classify.ts";
import { describeHost, IS_SUPPORTED } from "./host.ts";
import {
  type Action,
  type Call,
  EDITS_ENTRY,
  type HostEvent,
  LEDGER_ENTRY,
  MARKS_ENTRY,
  type Reply,
} from "./protocol.ts";
import { Killed, Late, Sidecar } from "./sidecar.ts";

export const SAVINGS_STATUS: string = "ctx-savings";
export const MODEL_STATUS: string = "ctx-model";
/** A long branch is sent in parts of this many entries. */
const ENTRIES_PER_CALL = 500;
const SKIP_MS = 60_000;
const RETRY_LOG_MS = 3_000;
const TIMED_REQUESTS = 101;
/** The events that are sent with the list of classifiers. No request waits for them. */
const EVENTS_WITH_CLASSIFIERS: string[] = ["leaving", "classified", "closing", "command"];

export class Link {
  readonly branch: Branch = new Branch();
  lastError?: string;
  masking: boolean = !/^(off|0|false|no)$/i.test(process.env.CTX_MASK?.trim() ?? "");
  private readonly pi: ExtensionAPI;
  private running?: { sidecar: Sidecar; cursor: Cursor; handover: Handover };
  private queue: Promise<unknown> = Promise.resolve();
  private unfinished: Promise<void> = Promise.resolve();
  private readonly closing = new AbortController();
  private readonly statuses = new Map<string, string | undefined>();
  /** After two time-outs in a row, optional calls are skipped until this time. */
  private skipUntil = 0;
  private lateCalls = 0;
  private isSidecarBusy = false;
  private retryLog?: NodeJS.Timeout;
  /** The times at which requests left that no sidecar has logged. */
  private readonly unlogged: number[] = [];
  private spent = 0;
  private readonly added: number[] = [];

  constructor(pi: ExtensionAPI) {
    this.pi = pi;
  }

  /** Tells the sidecar of `event`, and returns what else it wants done. Throws if it cannot. */
  ask(ctx: ExtensionContext, event: HostEvent): Promise<Action | undefined> {
    const turn = this.queue.then(() => this.exchange(ctx, event));
    this.queue = turn.catch(() => {});
    return turn;
  }

  /** As `ask`, for optional calls, whose failure only means that nothing new is cut. */
  async tell(ctx: ExtensionContext, event: HostEvent): Promise<Action | undefined> {
    if (Date.now() < this.skipUntil) return undefined;
    return this.ask(ctx, event).catch(() => undefined);
  }

  /** As `ask`, for a tool whose result is the sidecar's answer. */
  async answer(ctx: ExtensionContext, event: HostEvent): Promise<AgentToolResult<undefined>> {
    const action = await this.ask(ctx, event);
    if (action?.type === "answer") {
      const pictures = picturesOf(ctx, action.picturesOf);
      return { content: [{ type: "text", text: action.text }, ...pictures], details: undefined };
    }
    throw new Error(action?.type === "refuse" ? action.text : "ctx gave no answer");
  }

  /** Runs `work`, and counts its time towards the next request. */
  async timed<T>(work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    try {
      return await work();
    } finally {
      this.spent += performance.now() - start;
    }
  }

  /** Starts counting time for another request. */
  nextRequest(): void {
    if (this.spent > 0) this.added.push(this.spent);
    this.added.splice(0, this.added.length - TIMED_REQUESTS);
    this.spent = 0;
  }

  /** The median time that was added to the latest requests. */
  get addedMs(): number | undefined {
    return [...this.added].sort((a, b) => a - b)[this.added.length >> 1];
  }

  /** Whether the sidecar should hear that the session is closing. */
  get hasOpenWork(): boolean {
    return this.isSidecarBusy || this.unlogged.length > 0;
  }

  /** Notes a request that could not be logged. The next call reports it as a gap. */
  noteUnlogged(at: number): void {
    this.unlogged.push(at);
  }

  finishBeforeClosing(work: Promise<void>): void {
    this.unfinished = Promise.allSettled([this.unfinished, work]).then(() => {});
  }

  /** Resolves once all work given to `finishBeforeClosing` is done, or has failed. */
  settled(): Promise<void> {
    return this.unfinished;
  }

  close(): void {
    this.closing.abort();
    clearTimeout(this.retryLog);
    this.running?.sidecar.stop(new Error("the session has ended"));
  }

  private async exchange(ctx: ExtensionContext, event: HostEvent): Promise<Action | undefined> {
    try {
      const reply = await this.callOrRestart(ctx, event);
      this.lateCalls = 0;
      this.skipUntil = 0;
      if (reply.classify) {
        classify(ctx.modelRegistry, reply.classify, this.closing.signal)
          .then((outcome) => this.ask(ctx, { type: "classified", ...outcome }))
          .catch(() => {});
      }
      this.carryOut(ctx, reply);
      // A decision takes effect once the sidecar has read it back and returned its edits.
      if (reply.record.length > 0)
        this.carryOut(ctx, await this.callOrRestart(ctx, { type: "sync" }));
      return reply.action;
    } catch (error) {
      if (error instanceof Late && ++this.lateCalls > 1) this.skipUntil = Date.now() + SKIP_MS;
      if (!this.closing.signal.aborted) this.fail(ctx, (error as Error).message);
      throw error;
    }
  }

  /**
   * Makes a call. A sidecar that has died since the last call, or is killed, is replaced and the
   * call repeated at once. After a time-out, the call is not repeated.
   */
  private callOrRestart(ctx: ExtensionContext, event: HostEvent): Promise<Reply> {
    const wasRunning = this.running !== undefined;
    return this.call(ctx, event).catch((error: Error) => {
      if (!(wasRunning || error instanceof Killed) || error instanceof Late) throw error;
      this.lastError = `${error.message}; it was restarted`;
      return this.call(ctx, event);
    });
  }

  private async call(ctx: ExtensionContext, event: HostEvent): Promise<Reply> {
    if (this.closing.signal.aborted) throw new Error("the session has ended");
    this.branch.follow(ctx.sessionManager);
    const host = describeHost(this.pi, ctx, this);
    if (IS_SUPPORTED && EVENTS_WITH_CLASSIFIERS.includes(event.type)) {
      host.classifiers = listClassifiers(ctx.modelRegistry);
    }
    this.running ??= { sidecar: new Sidecar(), cursor: new Cursor(), handover: new Handover() };
    const { sidecar, cursor, handover } = this.running;
    try {
      let { reset, entries } = cursor.advance(ctx.sessionManager);
      for (; entries.length > ENTRIES_PER_CALL; reset = false) {
        const part = entries.splice(0, ENTRIES_PER_CALL).map(slim);
        await sidecar.call({ reset, entries: part, host, event: { type: "part" } });
      }
      const from = this.unlogged[0];
      const to = this.unlogged.at(-1);
      const requests = this.unlogged.length;
      const unlogged = from && to ? { from, to, requests } : undefined;
      const reply = await sidecar.call({
        reset,
        entries: entries.map(slim),
        host,
        event: handedOver(event, handover),
        unlogged,
      });
      this.unlogged.splice(0, requests);
      return reply;
    } catch (error) {
      sidecar.stop(error as Error);
      this.running = undefined;
      throw error;
    }
  }

  private carryOut(ctx: ExtensionContext, reply: Reply): void {
    if (reply.marks) this.pi.appendEntry(MARKS_ENTRY, reply.marks);
    if (reply.edits) this.pi.appendEntry(EDITS_ENTRY, reply.edits);
    for (const data of reply.record) this.pi.appendEntry(LEDGER_ENTRY, data);
    this.isSidecarBusy = reply.hasOpenWork === true;
    clearTimeout(this.retryLog);
    if (this.isSidecarBusy && !reply.isScoring) {
      // The request log is behind, and an idle Pi makes no call that would write it.
      const retry = (): unknown => ctx.isIdle() && this.tell(ctx, { type: "sync" });
      this.retryLog = setTimeout(retry, RETRY_LOG_MS).unref();
    }
    this.setStatus(ctx, SAVINGS_STATUS, reply.footer);
    this.setStatus(ctx, MODEL_STATUS, reply.modelFooter);
    for (const { text, level } of reply.notices) {
      ctx.ui.notify(text, level);
      if (level === "error") reportUnattended(ctx, text);
    }
  }

  private fail(ctx: ExtensionContext, message: string): void {
    this.setStatus(ctx, SAVINGS_STATUS, "ctx: paused (/ctx-status)");
    if (message !== this.lastError) ctx.ui.notify(`ctx: paused: ${message}`, "warning");
    this.lastError = message;
  }

  private setStatus(ctx: ExtensionContext, key: string, text: string | undefined): void {
    if (text !== this.statuses.get(key)) ctx.ui.setStatus(key, text);
    this.statuses.set(key, text);
  }
}

/** `event` as the sidecar gets it. A payload is reduced to what is new since the last one. */
function handedOver(event: HostEvent, handover: Handover): Call["event"] {
  if (event.type !== "screen") return event;
  const { json, ...screening } = event;
  return { ...screening, ...handover.next(event.series, json) };
}

/** Without a UI nobody sees a notice, so what stops the work is said on standard error. */
export function reportUnattended(ctx: ExtensionContext, text: string): void {
  if (!ctx.hasUI) process.stderr.write(`${text}\n`);
}

/** Has Pi compact, and waits until it has, or has failed to. */
export function compact(ctx: ExtensionContext): Promise<void> {
  return new Promise((done) => ctx.compact({ onComplete: () => done(), onError: () => done() }));
}

/** The pictures in the tool results with these ids. */
function picturesOf(ctx: ExtensionContext, ids: string[]): AgentToolResult<undefined>["content"] {
  if (ids.length === 0) return [];
  return ctx.sessionManager.getBranch().flatMap((entry) => {
    if (entry.type !== "message" || entry.message.role !== "toolResult") return [];
    const { toolCallId, timestamp, content } = entry.message;
    const isWanted = ids.includes(`${toolCallId} ${timestamp}`);
    return isWanted ? content.filter((block) => block.type === "image") : [];
  });
}
