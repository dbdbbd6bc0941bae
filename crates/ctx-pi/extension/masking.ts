/** The switch for masking. It is the extension's own, so it works without a sidecar. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Link } from "./link.ts";

const MASK_STATUS = "ctx-mask";

export function showMasking(link: Link, ctx: ExtensionContext): void {
  ctx.ui.setStatus(MASK_STATUS, link.masking ? undefined : "ctx: MASKING OFF");
}

/** Switches masking `on` or `off`. Any other `word` only shows the present state. */
export function switchMasking(link: Link, ctx: ExtensionContext, word: string): void {
  if (word === "on" || word === "off") link.masking = word === "on";
  showMasking(link, ctx);
  const state = link.masking ? "on. /ctx-mask off sends" : "off for this session: Pi sends";
  ctx.ui.notify(`Masking is ${state} secrets as they are.`, link.masking ? "info" : "warning");
}
