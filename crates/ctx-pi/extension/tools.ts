/** Tool calls that hold a stub or a stand-in. If the sidecar cannot be asked, the throw blocks them. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { STAND_IN_PREFIX, STUB_PREFIX } from "./protocol.ts";

const [BLOCK, ONCE, SESSION] = ["Block", "Allow once", "Allow for this Pi session"] as const;

export function guardTools(pi: ExtensionAPI, link: Link): void {
  const forSession: string[] = [];
  pi.on("tool_call", async ({ toolName: name, input }, ctx) => {
    const text = JSON.stringify(input);
    if (!text.includes(STUB_PREFIX) && !text.includes(STAND_IN_PREFIX)) return undefined;
    let action = await link.ask(ctx, { type: "tool", name, input, granted: forSession });
    if (action?.type === "consent") {
      const choice = ctx.hasUI ? await ctx.ui.select(action.title, [BLOCK, ONCE, SESSION]) : BLOCK;
      if (choice !== ONCE && choice !== SESSION) return { block: true, reason: action.refusal };
      const granted = [...forSession, ...action.grants];
      if (choice === SESSION) forSession.push(...action.grants);
      action = await link.ask(ctx, { type: "tool", name, input, granted });
    }
    if (action?.type === "refuse") return { block: true, reason: action.text };
    if (action?.type === "consent") return { block: true, reason: action.refusal };
    // This reaches the tool alone. The stored call keeps the model's own text.
    if (action?.type === "restore") Object.assign(input, action.input);
    return undefined;
  });
}
