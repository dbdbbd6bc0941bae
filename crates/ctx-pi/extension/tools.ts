/**
 * Checks tool calls that hold a stub or a stand-in. If the sidecar cannot be asked, the hook
 * throws, which blocks the call.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Link, reportUnattended } from "./link.ts";
import { type Consent, STAND_IN_PREFIX, STUB_PREFIX } from "./protocol.ts";

/** A command that only the user may run has this in its JSON. */
const USERS_COMMAND = /ctx[\s\\"']+(allow|off|reveal)/;

export function guardTools(pi: ExtensionAPI, link: Link): void {
  const forSession: string[] = process.env.CTX_RESTORE?.match(/\w+/g) ?? [];

  /** Asks the user, and returns what they grant this call, or nothing if they block it. */
  const ask = async (ctx: ExtensionContext, consent: Consent): Promise<string[] | undefined> => {
    const { block, once, session, notSecret } = consent.choices;
    const options = [block, once, session, notSecret];
    const choice = ctx.hasUI ? await ctx.ui.select(consent.title, options) : undefined;
    if (choice === session) forSession.push(...consent.grants);
    for (const args of choice === notSecret ? consent.standIns : []) {
      await link.ask(ctx, { type: "command", name: "allow", args });
    }
    return choice === undefined || choice === block ? undefined : consent.grants;
  };

  pi.on("tool_call", async ({ toolName: name, input }, ctx) => {
    const text = JSON.stringify(input);
    const hasMarker = text.includes(STUB_PREFIX) || text.includes(STAND_IN_PREFIX);
    if (!hasMarker && !(name === "bash" && USERS_COMMAND.test(text))) return undefined;
    let action = await link.ask(ctx, { type: "tool", name, input, granted: forSession });
    const grants = action?.type === "consent" ? await ask(ctx, action) : undefined;
    if (grants) {
      const granted = [...forSession, ...grants];
      action = await link.ask(ctx, { type: "tool", name, input, granted });
    }
    if (action?.type === "consent") {
      reportUnattended(ctx, action.unattended);
      return { block: true, reason: action.refusal };
    }
    if (action?.type === "refuse") {
      reportUnattended(ctx, `ctx: a call of ${name} did not run. ${action.text}`);
      return { block: true, reason: action.text };
    }
    // The restored values reach the tool alone. The stored call keeps the model's own text.
    if (action?.type === "restore") Object.assign(input, action.input);
    return undefined;
  });
}
