/** Puts recaps in the place of the replies and results that they stand for. */

import type { ContextEvent } from "@earendil-works/pi-coding-agent";

type Message = ContextEvent["messages"][number];
export type Result = Extract<Message, { role: "toolResult" }>;
export type Reply = Extract<Message, { role: "assistant" }>;

interface Fold {
  text: string;
  /** The fold's messages as Pi has stored them, keyed by `memberKey`. */
  members: Map<string, Result | Reply>;
}

export function textOf(message: Result | Reply): string {
  return (message.content ?? [])
    .flatMap((block) => (block.type === "text" ? block.text : []))
    .join("\n");
}

/** A key that is the same for a message's entry and for Pi's copies, which have no entry id. */
function memberKey(message: Result | Reply): string {
  if (message.role === "toolResult") return `result ${message.toolCallId} ${message.timestamp}`;
  const call = message.content?.find((block) => block.type === "toolCall");
  return `reply ${call?.id} ${message.timestamp}`;
}

export class Folds {
  private readonly byFirstEntry = new Map<string, Fold>();
  private readonly byMember = new Map<string, Fold>();

  set(firstEntry: string, text: string, messages: (Result | Reply)[]): void {
    const members = new Map(messages.map((message) => [memberKey(message), message]));
    const fold = { text, members };
    this.byFirstEntry.set(firstEntry, fold);
    for (const key of fold.members.keys()) this.byMember.set(key, fold);
  }

  end(firstEntry: string): void {
    for (const key of this.byFirstEntry.get(firstEntry)?.members.keys() ?? []) {
      this.byMember.delete(key);
    }
    this.byFirstEntry.delete(firstEntry);
  }

  /** `messages`, with each fold's recap where the first of its messages was. */
  applyTo(messages: Message[]): Message[] {
    if (this.byMember.size === 0) return messages;
    const recaps = new Map<Fold, { type: "text"; text: string }>();
    return messages.flatMap((message): Message[] => {
      if (message.role !== "toolResult" && message.role !== "assistant") return [message];
      const key = memberKey(message);
      const fold = this.byMember.get(key);
      if (!fold) return [message];
      const isFirst = !recaps.has(fold);
      const recap = recaps.get(fold) ?? { type: "text", text: fold.text };
      recaps.set(fold, recap);
      // A recap quotes the originals. What something else has taken out must not come back in it.
      if (textOf(message) !== textOf(fold.members.get(key) ?? message)) {
        recap.text = fold.text.split("\n", 1)[0] ?? "";
      }
      if (!isFirst) return [];
      const { timestamp } = message;
      return [
        { role: "custom", customType: "ctx-recap", content: [recap], display: false, timestamp },
      ];
    });
  }
}
