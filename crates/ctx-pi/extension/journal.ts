/** Tells the sidecar what to put in the request log. A failure here stops no request. */

import { createHash } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import type { Target } from "./protocol.ts";

/** Logs the outcome and usage of the answer to one request. */
export type OnAnswer = (answer: unknown) => void;

const STAND_IN = /CTX_SECRET_[A-Z_]+[0-9a-f]{16}/g;

export async function logRequest(
  link: Link,
  ctx: ExtensionContext,
  payload: unknown,
  target: Target,
): Promise<OnAnswer> {
  const json = JSON.stringify(payload);
  const action = await link.tell(ctx, {
    type: "leaving",
    session: ctx.sessionManager.getSessionId(),
    body: createHash("sha256").update(json).digest("hex"),
    target,
    standIns: [...new Set(json.match(STAND_IN))],
  });
  return (answer) => {
    if (action?.type !== "logged") return;
    const { usage, stopReason, responseModel } = (answer ?? {}) as Record<string, unknown>;
    const message = { usage, stopReason, responseModel };
    void link.tell(ctx, { type: "answered", ticket: action.ticket, message });
  };
}
