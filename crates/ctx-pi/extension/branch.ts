/** Follows Pi's active branch. */

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Edits } from "./edits.ts";

type Session = Pick<ExtensionContext["sessionManager"], "getLeafId" | "getEntry">;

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

/** What the extension itself keeps of the branch. This state survives a restart of the sidecar. */
export class Branch {
  /** The model that last answered. */
  answeredBy?: { provider: string; model: string };
  edits: Edits = new Edits();
  private readonly cursor = new Cursor();

  follow(session: Session): void {
    const { reset, entries } = this.cursor.advance(session);
    if (reset) {
      this.answeredBy = undefined;
      this.edits = new Edits();
    }
    for (const entry of entries) {
      this.edits.take(entry);
      const message = entry.type === "message" ? entry.message : undefined;
      if (message?.role === "assistant" && message.stopReason !== "error")
        this.answeredBy = message;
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
