/** The gate: no request leaves until the sidecar has screened every string in it. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Body } from "./body.ts";
import { textOf } from "./folds.ts";
import { logRequest, type OnAnswer } from "./journal.ts";
import type { Link } from "./link.ts";
import { showMasking, switchMasking } from "./masking.ts";
import type { Screening, Series, Target } from "./protocol.ts";
import { throughMask } from "./whole-messages.ts";
import { type Addressee, attach, ensure, type Screen } from "./wrap.ts";

const UNSCREENED =
  "it could not screen this request for secrets. /ctx-status has the cause; once it is mended, " +
  "send your message again";
const DISPLACED = "another extension has displaced its screen. Unload that extension";

/** Pi retries errors by their words and numbers, so `why` is always one of a few fixed texts. */
function refusal(why: string): Error {
  const way = "To go on unmasked, use /ctx-mask off, or start Pi with CTX_MASK=off";
  return new Error(`ctx sent nothing: ${why}. ${way}.`);
}

/**
 * A request that the sidecar will not let out. The message is one of the fixed texts for `refusal`.
 */
class Refused extends Error {}

/** Masks the requests of one session through the sidecar. */
class Gate implements Screen {
  approaching = 0;
  readonly sessionId: string;
  private readonly link: Link;
  private readonly ctx: ExtensionContext;

  constructor(link: Link, ctx: ExtensionContext) {
    this.link = link;
    this.ctx = ctx;
    this.sessionId = ctx.sessionManager.getSessionId();
  }

  async payload(payload: unknown, to: Addressee, series: Series): Promise<unknown> {
    const target = this.target(to, series !== "other");
    if (!this.link.masking) return series === "payload" ? this.markOnly(payload, to) : payload;
    if (series !== "other") {
      const api = series === "payload" ? to.api : undefined;
      const mask = (value: unknown): Promise<unknown> => this.mask(value, { series, api, target });
      return this.link.timed(() => throughMask(payload, mask));
    }
    // A classifier's state is data, whose keys say which of its values are secret.
    const { state, ...rest } = payload as { state?: unknown };
    const masked = await this.mask([rest, JSON.stringify(state ?? null)], { series, target });
    const [others, text] = masked as [object, string];
    return state === undefined ? others : { ...others, state: JSON.parse(text) };
  }

  leaving(payload: unknown, to: Addressee, isChat: boolean): OnAnswer {
    return logRequest(this.link, this.ctx, payload, this.target(to, isChat));
  }

  /**
   * Adds cache marks while masking is off. If the sidecar is down or slow, the payload goes without
   * them.
   */
  private async markOnly(payload: unknown, { api }: Addressee): Promise<unknown> {
    const body = new Body(payload);
    const screen = { type: "screen", series: "payload", api, json: body.json } as const;
    const action = await this.link.timed(() => this.link.tell(this.ctx, screen));
    return action?.type === "masked" ? body.with(action) : payload;
  }

  private target(to: Addressee, isChat: boolean): Target {
    const { model } = this.ctx;
    return {
      provider: to.provider,
      model: to.id,
      host: URL.canParse(to.baseUrl) ? new URL(to.baseUrl).hostname : "",
      requested:
        isChat && model?.api === "pi-virtual" ? `${model.provider}/${model.id}` : undefined,
    };
  }

  /** `value` with its strings masked. */
  async mask(value: unknown, screening: Omit<Screening, "type">): Promise<unknown> {
    if (!this.link.masking) return value;
    try {
      const body = new Body(value);
      const action = await this.link.ask(this.ctx, {
        type: "screen",
        ...screening,
        json: body.json,
      });
      if (action?.type === "masked") return body.with(action);
      throw new Refused(action?.type === "refuse" ? action.text : UNSCREENED);
    } catch (error) {
      throw refusal(error instanceof Refused ? error.message : UNSCREENED);
    }
  }
}

/** Pi sends a request even if a hook throws, but it cannot send a payload that throws. */
function unsendable(error: Error): unknown {
  const fail = (): never => {
    throw error;
  };
  return new Proxy({}, { get: (_, key) => (key === "then" ? undefined : fail()), ownKeys: fail });
}

export function gate(pi: ExtensionAPI, link: Link): void {
  let current: { gate: Gate; detach: () => void } | undefined;
  /** Wraps the providers again. Returns false if that fails while masking is on. */
  const rewrap = (ctx: ExtensionContext, all: boolean): boolean => {
    try {
      ensure(ctx.modelRegistry, all);
      return true;
    } catch (error) {
      link.lastError = `cannot wrap a provider: ${(error as Error).message}`;
      return !link.masking;
    }
  };
  const cancel = (ctx: ExtensionContext, error: Error): { cancel: true } => {
    ctx.ui.notify(error.message, "error");
    return { cancel: true };
  };

  pi.on("session_start", (_event, ctx) => {
    current?.detach();
    const gate = new Gate(link, ctx);
    current = { gate, detach: attach(ctx.modelRegistry, gate) };
    rewrap(ctx, true);
    if (!link.masking) showMasking(link, ctx);
  });
  pi.on("session_shutdown", () => current?.detach());
  pi.on("before_agent_start", (_event, ctx) => void rewrap(ctx, true));
  pi.on("context_with_system", (_event, ctx) => link.timed(async () => void rewrap(ctx, false)));
  pi.on("cache_warming_decision", (_e, ctx) =>
    rewrap(ctx, false) ? undefined : { action: "stop" },
  );
  pi.on("session_before_tree", ({ preparation }, ctx) =>
    rewrap(ctx, true) || !preparation.userWantsSummary
      ? undefined
      : cancel(ctx, refusal(DISPLACED)),
  );
  pi.on("before_provider_request", () =>
    !link.masking || current?.gate.approaching ? undefined : unsendable(refusal(DISPLACED)),
  );

  // Pi cuts each result at 2,000 characters for the summary, which could split a secret.
  pi.on("session_before_compact", async ({ preparation }, ctx) => {
    try {
      if (!current || !rewrap(ctx, true)) throw refusal(DISPLACED);
      for (const messages of [preparation.messagesToSummarize, preparation.turnPrefixMessages]) {
        const texts = messages.map((message) =>
          message.role === "toolResult" ? textOf(message) : "",
        );
        const masked = (await current.gate.mask(texts, { series: "other" })) as string[];
        masked.forEach((text, at) => {
          const message = messages[at];
          if (text === texts[at] || message?.role !== "toolResult") return;
          messages[at] = { ...message, content: [{ type: "text", text }] };
        });
      }
      return undefined;
    } catch (error) {
      return cancel(ctx, error as Error);
    }
  });

  // This command needs no sidecar, so that a broken one locks nobody out.
  pi.registerCommand("ctx-mask", {
    description: "Switch masking on or off, for this Pi session only",
    handler: async (args, ctx) => switchMasking(link, ctx, args.trim().toLowerCase()),
  });
}
