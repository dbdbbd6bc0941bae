/** Applies the edits that the sidecar has worked out. This module knows nothing of the ledger. */

import type { ContextEvent, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Folds, type Reply, type Result, textOf } from "./folds.ts";
import { EDITS_ENTRY, type EditsEntry } from "./protocol.ts";

type Message = ContextEvent["messages"][number];

/**
 * Returns a function that gives a message the same key in its entry and in Pi's copies of it, which
 * have no entry id.
 */
function keyer(): (message: Result | Reply) => string {
  const seen = new Map<string, number>();
  return (message) => {
    const key = `${message.role === "toolResult" ? message.toolCallId : ""} ${message.timestamp}`;
    const count = seen.get(key) ?? 0;
    seen.set(key, count + 1);
    // Pi leaves failed replies out of a request, so replies cannot be told apart by counting.
    return message.role === "toolResult" ? `${key} ${count}` : key;
  };
}

export class Edits {
  readonly folds: Folds = new Folds();
  private readonly key = keyer();
  private readonly byEntry = new Map<string, { key: string; message: Result | Reply }>();
  private readonly stubs = new Map<string, { text: string; original: Result }>();
  private readonly withoutReasoning = new Set<string>();
  private readonly editedByHost = new Set<string | undefined>();

  /** Takes in the next entry of the branch. */
  take(entry: SessionEntry): void {
    if (entry.type === "message") {
      const { message } = entry;
      if (message.role !== "toolResult" && message.role !== "assistant") return;
      this.byEntry.set(entry.id, { key: this.key(message), message });
    } else if (entry.type === "context_edit") {
      this.editedByHost.add(this.byEntry.get(entry.targetId)?.key);
    } else if (entry.type === "custom" && entry.customType === EDITS_ENTRY) {
      const edits = entry.data as Partial<EditsEntry> | undefined;
      if (edits?.version !== 1 && edits?.version !== 2) return;
      this.change(edits.texts ?? {}, edits.withoutReasoning ?? []);
      this.refold(edits.folds ?? {});
    }
  }

  /** Calls `replace` with the new content of each of `messages` that has a stub. */
  eachStub(messages: Message[], replace: (at: number, content: Result["content"]) => void): void {
    if (this.stubs.size === 0) return;
    const key = keyer();
    messages.forEach((message, at) => {
      if (message.role !== "toolResult") return;
      const own = key(message);
      const stub = this.stubs.get(own);
      if (!stub) return;
      // A stub quotes the original. What another extension has taken out must not come back in it.
      const isOriginal = textOf(message) === textOf(stub.original);
      if (!isOriginal && this.editedByHost.has(own)) return;
      const text = isOriginal ? stub.text : (stub.text.split("\n", 1)[0] ?? "");
      replace(at, [{ type: "text", text }]);
    });
  }

  /**
   * Edits a request's messages in place. Returning new messages would have Pi change the cached
   * system prompt.
   */
  applyTo(messages: Message[]): void {
    this.eachStub(messages, (at, content) => {
      (messages[at] as Result).content = content;
    });
    if (this.withoutReasoning.size === 0) return;
    const key = keyer();
    for (const message of messages) {
      if (message.role !== "assistant" || !this.withoutReasoning.has(key(message))) continue;
      message.content = message.content.filter((block) => block.type !== "thinking");
    }
  }

  /**
   * Every fold that changes is ended first, since a new one can take in the messages of several.
   */
  private refold(folds: EditsEntry["folds"]): void {
    for (const first of Object.keys(folds)) this.folds.end(first);
    for (const [first, fold] of Object.entries(folds)) {
      const messages = fold?.entries.flatMap((id) => this.byEntry.get(id)?.message ?? []);
      if (fold && messages) this.folds.set(first, fold.text, messages);
    }
  }

  private change(texts: EditsEntry["texts"], withoutReasoning: string[]): void {
    for (const [id, text] of Object.entries(texts)) {
      const found = this.byEntry.get(id);
      if (found?.message.role !== "toolResult") continue;
      if (text === null) this.stubs.delete(found.key);
      else this.stubs.set(found.key, { text, original: found.message });
    }
    for (const id of withoutReasoning) {
      const found = this.byEntry.get(id);
      if (found) this.withoutReasoning.add(found.key);
    }
  }
}
