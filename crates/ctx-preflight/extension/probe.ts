/** The probe's extension. It acts and reports; `ctx probe` judges, mostly by the requests sent. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Calls the model as an extension would. Before 1.0 the registry has no call of its own. */
async function nestedCall({ model, modelRegistry }: ExtensionContext): Promise<void> {
  if (!model) return;
  const context = { messages: [{ role: "user" as const, content: "PROBE_NESTED", timestamp: 0 }] };
  if (typeof modelRegistry.complete === "function") {
    await modelRegistry.complete(model, context);
  } else {
    const provider = modelRegistry.getProvider(model.provider);
    await provider?.streamSimple(model, context as never, { apiKey: "none" }).result();
  }
}

export default function probe(pi: ExtensionAPI): void {
  let armed = "";
  let steps: unknown[] = [];

  // Reports on the experiment so far, and arms the next.
  pi.registerCommand("probe", {
    handler: async (next, ctx) => {
      ctx.ui.notify(JSON.stringify({ steps, entries: ctx.sessionManager.getBranch() }), "info");
      [armed, steps] = [next.trim(), []];
    },
  });

  pi.on("turn_start", (event) => void steps.push(event));

  pi.on("tool_call", async (_event, ctx) => {
    const other = ctx.modelRegistry.find("two", "model");
    if (armed === "model" && other) await pi.setModel(other);
    if (armed === "tools") pi.setActiveTools(["read"]);
    if (armed === "nested") await nestedCall(ctx);
    if (armed === "phase") pi.appendEntry("probe-phase", { phase: "check" });
    if (armed === "save") pi.appendEntry("probe-checkpoint", {});
  });

  pi.on("before_provider_request", ({ payload }) => {
    if (armed === "throw") throw new Error("PROBE_REFUSED");
    return { ...(payload as object), metadata: { user_id: "PROBE_MEDIATED" } };
  });

  pi.on("message_end", ({ message }) =>
    armed === "replace" && message.role === "assistant"
      ? { message: { ...message, content: [{ type: "text", text: "PROBE_REPLACED" }] } }
      : undefined,
  );
}
