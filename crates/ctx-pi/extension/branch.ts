/** Follows Pi's active branch, and lays the stubs that its ledger entries name over messages. */

import type { ContextEvent, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { LEDGER_ENTRY, type LedgerEntry } from "./protocol.ts";

type Session = ExtensionContext["sessionManager"];
type Message = ContextEvent["messages"][number];
type Result = Extract<Message, { role: "toolResult" }>;

/** A place on the branch, from which to ask what is new. */
export class Cursor {
  private leaf?: string | null;

  /** The entries since the last call or, if the branch is another one now, all of its entries. */
  advance(session: Session): { reset: boolean; entries: SessionEntry[] } {
    const entries: SessionEntry[] = [];
    let id = session.getLeafId();
    while (id !== null && id !== this.leaf) {
      const entry = session.getEntry(id);
      if (entry) entries.push(entry);
      id = entry?.parentId ?? null;
    }
    const reset = id !== this.leaf;
    this.leaf = session.getLeafId();
    return { reset, entries: entries.reverse() };
  }
}

/** Names results alike in entries and in Pi's copies of their messages, which have no entry id. */
function keyer(): (result: Result) => string {
  const seen = new Map<string, number>();
  return (result) => {
    const key = `${result.toolCallId} ${result.timestamp}`;
    const count = seen.get(key) ?? 0;
    seen.set(key, count + 1);
    return `${key} ${count}`;
  };
}

export function textOf(result: Result): string {
  return (result.content ?? [])
    .map((block) => (block.type === "text" ? block.text : ""))
    .join("\n");
}

/** Needs no sidecar, so the stubs in force outlast any failure of it. */
export class Branch {
  /** The model that last answered. */
  answeredBy?: { provider: string; model: string };
  private readonly cursor = new Cursor();
  private key = keyer();
  private readonly keyOfEntry = new Map<string, string>();
  private readonly originals = new Map<string, Result>();
  /** The times of the latest reply, and of the latest whose reasoning is no longer sent. */
  private repliedAt = 0;
  private reasoningDroppedTo = 0;
  private readonly keyOfRef = new Map<string, string>();
  private readonly stubs = new Map<string, string>();

  follow(session: Session): void {
    const { reset, entries } = this.cursor.advance(session);
    if (reset) {
      this.key = keyer();
      this.answeredBy = undefined;
      for (const map of [this.keyOfEntry, this.originals, this.keyOfRef, this.stubs]) map.clear();
      this.reasoningDroppedTo = 0;
    }
    for (const entry of entries) this.take(entry);
  }

  /** Calls `replace` for each message of `messages` that has a stub. */
  eachStub(messages: Message[], replace: (result: Result, at: number, text: string) => void): void {
    if (this.stubs.size === 0) return;
    const key = keyer();
    messages.forEach((message, at) => {
      if (message.role !== "toolResult") return;
      const own = key(message);
      const text = this.stubs.get(own);
      if (text === undefined) return;
      // A stub quotes the original. What another extension has taken out must not come back in it.
      const isOriginal = textOf(message) === textOf(this.originals.get(own) ?? message);
      replace(message, at, isOriginal ? text : (text.split("\n", 1)[0] ?? text));
    });
  }

  /** Takes out the reasoning that the ledger says is no longer sent. */
  dropReasoning(messages: Message[]): void {
    for (const message of messages) {
      if (message.role !== "assistant" || message.timestamp > this.reasoningDroppedTo) continue;
      message.content = message.content.filter((block) => block.type !== "thinking");
    }
  }

  private take(entry: SessionEntry): void {
    if (entry.type === "message") {
      const { message } = entry;
      if (message.role === "toolResult") {
        const key = this.key(message);
        this.keyOfEntry.set(entry.id, key);
        this.originals.set(key, message);
      } else if (message.role === "assistant" && message.stopReason !== "error") {
        this.answeredBy = message;
        this.repliedAt = message.timestamp;
      }
    } else if (entry.type === "context_edit") {
      // The host's own edit wins over a stub.
      this.stubs.delete(this.keyOfEntry.get(entry.targetId) ?? "");
    } else if (entry.type === "custom" && entry.customType === LEDGER_ENTRY) {
      const data = entry.data as LedgerEntry | undefined;
      if (data?.version === 1) this.record(data);
    }
  }

  private record(data: LedgerEntry): void {
    if (data.event === "drop-reasoning") this.reasoningDroppedTo = this.repliedAt;
    for (const ref of data.refs ?? data.release ?? []) {
      this.stubs.delete(this.keyOfRef.get(ref) ?? "");
    }
    for (const { ref, text } of data.stubs ?? data.restore ?? []) {
      const key = this.keyOfEntry.get(data.entries?.[ref] ?? "");
      if (key === undefined) continue;
      this.keyOfRef.set(ref, key);
      this.stubs.set(key, text);
    }
  }
}

/** An entry without what is stored but never read as text: tool details and image data. */
export function slim(entry: SessionEntry): unknown {
  if (entry.type !== "message" || !("content" in entry.message)) return entry;
  const { content } = entry.message;
  const blocks = Array.isArray(content)
    ? content.map((block) => (block?.type === "image" ? { type: "image" } : block))
    : content;
  return { ...entry, message: { ...entry.message, content: blocks, details: undefined } };
}
