/** ctx for Pi. This forwards events to the `ctx` binary, which holds all the policy. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerCapabilityTool } from "./capability.ts";
import { registerCommands } from "./commands.ts";
import { gate } from "./gate.ts";
import { IS_SUPPORTED } from "./host.ts";
import { Link, MODEL_STATUS, SAVINGS_STATUS } from "./link.ts";
import { prune } from "./prune.ts";
import { registerRecall } from "./recall.ts";
import { guardTools } from "./tools.ts";
import { registerVerify } from "./verify.ts";

const ROLL_CALL = "ctx:roll-call";

export default function ctx(pi: ExtensionAPI): void {
  if (/^(on|1|true|yes)$/i.test(process.env.CTX_OFF?.trim() ?? "")) return;
  // If ctx is installed and also named with `-e`, the copy that loaded first does the work.
  const roll = { isLoaded: false };
  pi.events.emit(ROLL_CALL, roll);
  if (roll.isLoaded) return;
  const leave = pi.events.on(ROLL_CALL, (asked) => {
    (asked as typeof roll).isLoaded = true;
  });

  const link = new Link(pi);
  registerCommands(pi, link);
  registerCapabilityTool(pi, link);
  if (IS_SUPPORTED) {
    prune(pi, link);
    gate(pi, link);
    guardTools(pi, link);
    registerVerify(pi);
  }

  pi.on("session_start", async (_event, ctx) => {
    if (IS_SUPPORTED) registerRecall(pi, link);
    await link.tell(ctx, { type: "sync" });
  });

  pi.on("agent_settled", async (_event, ctx) => void (await link.tell(ctx, { type: "sync" })));
  pi.on("model_select", async (_event, ctx) => void (await link.tell(ctx, { type: "sync" })));

  pi.on("session_shutdown", async (_event, ctx) => {
    leave();
    // The last answer may still be on its way to the request log.
    await link.settled();
    if (link.hasOpenWork) await link.ask(ctx, { type: "closing" }).catch(() => {});
    link.close();
    for (const key of [SAVINGS_STATUS, MODEL_STATUS]) ctx.ui.setStatus(key, undefined);
  });
}
