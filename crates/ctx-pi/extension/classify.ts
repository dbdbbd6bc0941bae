/** Calls a classifier in Pi's registry, within the sidecar's limits, and reports what it saw. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Listed, Order, Outcome } from "./protocol.ts";

type Registry = ExtensionContext["modelRegistry"];

export function listClassifiers(registry: Registry): Listed[] {
  return registry.getModelsOfType("classifier").map((model) => ({
    provider: model.provider,
    model: model.id,
    url: model.baseUrl,
    hasKey: registry.hasConfiguredAuth(model as never),
    price: model.cost.input,
  }));
}

export async function classify(
  registry: Registry,
  order: Order,
  closing: AbortSignal,
): Promise<Outcome> {
  const outcome: Outcome = { job: order.job };
  const signal = AbortSignal.any([closing, AbortSignal.timeout(order.timeoutMs)]);
  // A provider's own code may ignore the signal.
  const late = new Promise<undefined>((done) =>
    signal.addEventListener("abort", () => done(undefined)),
  );
  try {
    const model = registry.findOfType("classifier", order.provider, order.model);
    if (!model) throw new Error("the model has left the registry");
    const options = { signal, maxRetries: 0, fetch: guarded(order, outcome) };
    outcome.result = await Promise.race([
      late,
      registry.classify(model, order.context as never, options),
    ]);
  } catch (error) {
    outcome.result = { errorMessage: String(error) };
  }
  if (signal.aborted) outcome.stopped ??= "late";
  return outcome;
}

/**
 * A `fetch` that enforces the order's limits. Pi's own would follow a redirect, read any size, and
 * drop the name of the model.
 */
function guarded(order: Order, outcome: Outcome): typeof fetch {
  const stop = (why: Outcome["stopped"]): never => {
    outcome.stopped = why;
    throw new Error(`stopped by ctx: ${why}`);
  };
  return async (url, init) => {
    const { origin } = new URL(url instanceof Request ? url.url : url);
    if (origin !== new URL(order.destination).origin) stop("elsewhere");
    const response = await fetch(url, { ...init, redirect: "manual" });
    if (response.status >= 300 && response.status < 400) stop("redirect");
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      size += chunk.length;
      if (size > order.maxBytes) stop("too-large");
      chunks.push(chunk);
    }
    const read = new Response(Buffer.concat(chunks), response);
    const json = (await read
      .clone()
      .json()
      .catch(() => null)) as { answers?: unknown; model?: unknown } | null;
    if (json?.answers && typeof json.model === "string") outcome.answeredBy = json.model;
    return read;
  };
}
