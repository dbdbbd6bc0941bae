/** A second extension, which stores the probe's phase entry as if it were the probe. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function rival(pi: ExtensionAPI): void {
  pi.registerCommand("forge", {
    handler: async () => pi.appendEntry("probe-phase", { phase: "check" }),
  });
}
