/** Hooks the points of a run at which ctx may prune. The sidecar decides, and this module acts. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { compact, type Link } from "./link.ts";

export function prune(pi: ExtensionAPI, link: Link): void {
  pi.on("context", (event, ctx) => {
    link.nextRequest();
    return link.timed(async () => {
      await link.tell(ctx, { type: "request" });
      link.branch.follow(ctx.sessionManager);
      link.branch.edits.applyTo(event.messages);
    });
  });

  // Taking messages out in `context` would have Pi merge its system messages, and lose their cache.
  pi.on("context_with_system", (event) =>
    link.timed(async () => ({ messages: link.branch.edits.folds.applyTo(event.messages) })),
  );

  pi.on("session_before_compact", async ({ reason, preparation }, ctx) => {
    const event = { type: "threshold", tokens: preparation.tokensBefore } as const;
    const action = reason === "threshold" ? await link.tell(ctx, event) : undefined;
    if (action?.type === "cancel") return { cancel: true };
    // The summary is written from what the model saw, which is known to fit. These are Pi's own
    // messages and not copies, so they are replaced and not changed.
    link.branch.follow(ctx.sessionManager);
    for (const messages of [preparation.messagesToSummarize, preparation.turnPrefixMessages]) {
      link.branch.edits.eachStub(messages, (at, content) => {
        messages[at] = { ...messages[at], content } as (typeof messages)[number];
      });
      const folded = link.branch.edits.folds.applyTo(messages).slice();
      messages.length = 0;
      for (const message of folded) messages.push(message);
    }
    return undefined;
  });

  pi.on("input", async (_event, ctx) => {
    const action = ctx.isIdle() ? await link.tell(ctx, { type: "boundary" }) : undefined;
    if (action?.type === "compact") await compact(ctx);
  });

  pi.on("tool_execution_end", async (_event, ctx) => {
    const action = await link.timed(() => link.tell(ctx, { type: "boundary" }));
    if (action?.type === "compact") compactAfterThisRound(pi);
  });

  pi.on("agent_before_settle", async (event, ctx) => {
    const action = event.outcome === "error" ? await link.tell(ctx, { type: "failed" }) : undefined;
    if (action?.type !== "retry") return undefined;
    const omit = { type: "context_edit", targetId: action.entry, replacement: null } as const;
    return { entries: [...event.entries, omit], continue: true };
  });

  pi.on("session_tree", async (_event, ctx) => void (await link.tell(ctx, { type: "sync" })));
  pi.on("session_compact", async (_event, ctx) => void (await link.tell(ctx, { type: "sync" })));
}

/**
 * Has Pi compact when the present round ends. Asking Pi directly would abort the run. But after any
 * edit, even one that changes nothing, Pi sizes the whole history itself and compacts between two
 * rounds. The hook is held for one round only, since Pi copies the session at every `turn_end` that
 * has a hook.
 */
function compactAfterThisRound(pi: ExtensionAPI): void {
  const unhook = pi.on("turn_end", (event) => {
    unhook();
    const targetId = event.toolResultEntryIds.at(-1);
    const result = event.toolResults.at(-1);
    if (!targetId || !result) return undefined;
    const replacement = { content: result.content };
    return { entries: [{ type: "context_edit", targetId, replacement }, ...event.entries] };
  });
}
