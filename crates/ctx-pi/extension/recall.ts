/**
 * The one tool that is on by default. Its declaration is in every request, so every word counts.
 */

import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { RECALL_TOOL } from "./protocol.ts";

export const DESCRIPTION: string =
  "Get the full text of an earlier result or round shown as [ctx omitted ...], by its ref, " +
  "or a file as it was, by its path. Or search all earlier work, also compacted. Prefer this to rerunning a command.";

const PARAMETERS = {
  type: "object",
  properties: {
    ref: { type: "string" },
    path: { type: "string" },
    search: { type: "string", description: "Text or words" },
    page: { type: "integer" },
  },
};

/** Pi refuses to start when two extensions load one tool name, so this runs after loading. */
export function registerRecall(pi: ExtensionAPI, link: Link): void {
  if (pi.getAllTools().some((tool) => tool.name === RECALL_TOOL)) return;
  pi.registerTool({
    name: RECALL_TOOL,
    label: "Recall",
    description: DESCRIPTION,
    parameters: PARAMETERS as ToolDefinition["parameters"],
    execute: (_id, query, _signal, _onUpdate, ctx) => link.answer(ctx, { type: "recall", query }),
  });
}
