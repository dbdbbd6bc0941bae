/** A read-only tool that says what this host guarantees. */

import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { IS_SUPPORTED } from "./host.ts";
import type { Link } from "./link.ts";

export function registerCapabilityTool(pi: ExtensionAPI, link: Link): void {
  pi.registerTool({
    name: "ctx_capability_status",
    label: "ctx capabilities",
    description: "Report what ctx can do on this Pi host, and which guarantees the host lacks.",
    parameters: { type: "object", properties: {} } as ToolDefinition["parameters"],
    // Where ctx prunes, a declaration in every request would eat into the saving.
    defaultActive: !IS_SUPPORTED,
    annotations: { readOnlyHint: true },
    execute: (_id, _input, _signal, _onUpdate, ctx) => link.answer(ctx, { type: "capabilities" }),
  });
}
