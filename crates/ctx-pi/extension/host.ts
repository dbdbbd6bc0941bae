/** What the sidecar is told about Pi. */

import { type ExtensionAPI, type ExtensionContext, VERSION } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";
import { type Host, RECALL_TOOL } from "./protocol.ts";
import { DESCRIPTION } from "./recall.ts";

/** Pi before 1.0 lacks the hooks that the rest of the extension uses. */
export const IS_SUPPORTED: boolean = Number.parseInt(VERSION, 10) >= 1;

export function describeHost(
  pi: ExtensionAPI,
  ctx: ExtensionContext,
  { branch, masking }: Link,
): Host {
  const tools = pi.getAllTools();
  const commands = pi.getCommands().filter((command) => command.source === "extension");
  const owner = tools.find((tool) => tool.name === RECALL_TOOL);
  const isActive = pi.getActiveTools().includes(RECALL_TOOL);
  const last = ctx.model?.api === "pi-virtual" ? branch.answeredBy : undefined;
  const model = (last && ctx.modelRegistry.find(last.provider, last.model)) ?? ctx.model;
  return {
    version: VERSION,
    cwd: ctx.cwd,
    session: ctx.sessionManager.getSessionId(),
    log: ctx.sessionManager.getSessionFile(),
    now: Date.now(),
    // A model's headers can hold credentials, which the sidecar has no use for.
    model: model && { ...model, headers: undefined },
    thinkingLevel: pi.getThinkingLevel(),
    compaction: IS_SUPPORTED ? pi.getSettings().compaction : undefined,
    cacheRetention: process.env.PI_CACHE_RETENTION ?? "",
    awsRegion: process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || "",
    recall: owner && owner.description !== DESCRIPTION ? "taken" : isActive ? "active" : "inactive",
    masking,
    others: [...commands, ...tools].map(({ name }) => name),
  };
}
