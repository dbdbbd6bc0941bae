/** Puts a screen between Pi and every provider. Only there does a throw stop a request. */

import { type Api, lazyStream, type Model, type Provider } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { OnAnswer } from "./journal.ts";
import type { Series } from "./protocol.ts";

type Registry = ExtensionContext["modelRegistry"];
export type Addressee = Pick<Model<Api>, "provider" | "id" | "baseUrl"> & { api?: string };
type OnPayload = (payload: unknown, model: Model<Api>) => unknown;
type Options = { onPayload?: OnPayload; sessionId?: string };

/** One session's screen. */
export interface Screen {
  sessionId: string;
  /** How many payloads are passing the other extensions' hooks on their way to this screen. */
  approaching: number;
  payload(payload: unknown, to: Addressee, series: Series): Promise<unknown>;
  /** Logs a payload that is about to be sent as it is. */
  leaving(payload: unknown, to: Addressee, isChat: boolean): OnAnswer;
}

/**
 * State that is kept on Pi's registry across a reload, so that wrappers are reused and never stack.
 */
interface Wrapping {
  screens: Set<Screen>;
  wrappers: Map<string, Provider>;
  /** What an extension had registered for a provider, which a later call may add to. */
  configs: Map<string, ReturnType<Registry["getRegisteredProviderConfig"]>>;
}

const WRAPPINGS = Symbol.for("ctx.wrappings.1");
const WRAPPER = Symbol.for("ctx.wrapper.1");
const CALLS = ["stream", "streamSimple", "complete", "classify", "generateImages"] as const;

/** Has `screen` see every request until the returned function is called. */
export function attach(registry: Registry, screen: Screen): () => void {
  const { screens } = wrappingOf(registry);
  screens.add(screen);
  return () => screens.delete(screen);
}

/**
 * Wraps each provider that is not wrapped yet. With `all`, it also searches the models for
 * providers that have no registration.
 */
export function ensure(registry: Registry, all: boolean): void {
  const wrapping = wrappingOf(registry);
  const ids = new Set([...wrapping.wrappers.keys(), ...registry.getRegisteredProviderIds()]);
  for (const type of all ? (["chat", "classifier", "image"] as const) : []) {
    for (const model of registry.getModelsOfType(type)) {
      if (model.api !== "pi-virtual") ids.add(model.provider);
    }
  }
  for (const id of ids) wrapOne(registry, wrapping, id);
}

function wrappingOf(registry: Registry): Wrapping {
  const holder = registry as Registry & { [WRAPPINGS]?: Wrapping };
  if (holder[WRAPPINGS]) return holder[WRAPPINGS];
  // Registries come and go with sessions, while the providers under them can stay.
  const ids = registry.getRegisteredProviderIds();
  const earlier = ids.map((id) => marked(registry.getRegisteredNativeProvider(id))).find(Boolean);
  const wrapping = earlier ?? { screens: new Set(), wrappers: new Map(), configs: new Map() };
  holder[WRAPPINGS] = wrapping;
  // An extension can register a provider and call it with no event in between.
  for (const name of CALLS) {
    const call = registry[name].bind(registry) as (model: Addressee, ...rest: unknown[]) => never;
    registry[name] = (model: Addressee, ...rest: unknown[]) => {
      if (wrapping.screens.size > 0) {
        ensure(registry, false);
        wrapOne(registry, wrapping, model.provider);
      }
      return call(model, ...rest);
    };
  }
  return wrapping;
}

function marked(provider: Provider | undefined): Wrapping | undefined {
  return (provider as { [WRAPPER]?: Wrapping } | undefined)?.[WRAPPER];
}

function wrapOne(registry: Registry, wrapping: Wrapping, id: string): void {
  const native = registry.getRegisteredNativeProvider(id);
  if (native && native === wrapping.wrappers.get(id)) return;
  const earlier = wrapping.configs.get(id);
  const later = registry.getRegisteredProviderConfig(id);
  if (earlier && later) registry.registerProvider(id, { ...earlier, ...later });
  const config = registry.getRegisteredProviderConfig(id);
  const inner = registry.getProvider(id);
  if (!inner) return;
  const wrapper = wrap(inner, wrapping, Boolean(native ?? config?.streamSimple));
  registry.registerProvider(wrapper);
  wrapping.wrappers.set(id, wrapper);
  wrapping.configs.set(id, config);
}

/**
 * An extension's own provider (`isCustom`) may ignore `onPayload`, so its input is screened too.
 */
function wrap(inner: Provider, wrapping: Wrapping, isCustom: boolean): Provider {
  const screenFor = (options?: Options): Screen | undefined => {
    const screens = [...wrapping.screens];
    return screens.find(({ sessionId }) => sessionId === options?.sessionId) ?? screens[0];
  };
  const chat = (name: "stream" | "streamSimple"): Provider["streamSimple"] => {
    return (model, context, options) => {
      const screen = screenFor(options);
      if (!screen) return inner[name](model, context, options as never);
      let given: unknown;
      let onAnswer: OnAnswer | undefined;
      const hooks = screening(screen, options?.onPayload);
      const onPayload: OnPayload = async (payload, model) => {
        const masked = await hooks(payload, model);
        onAnswer = screen.leaving(masked, model, true);
        return masked;
      };
      const screened = { ...options, onPayload } as never;
      const stream = isCustom
        ? lazyStream(model, async () => {
            given = await screen.payload(context, model, "context");
            return inner[name](model, given as typeof context, screened);
          })
        : inner[name](model, context, screened);
      const logAnswer = (answer: unknown): void => {
        // A provider that showed no payload is logged by what it was given.
        if (given) onAnswer ??= screen.leaving(given, model, true);
        onAnswer?.(answer);
      };
      stream
        .result()
        .then(logAnswer)
        .catch(() => {});
      return stream;
    };
  };
  const other = (name: "classify" | "generateImages"): unknown => {
    const call = inner[name]?.bind(inner) as undefined | ((...all: unknown[]) => unknown);
    return (
      call &&
      (async (model: Addressee, context: unknown, options?: Options) => {
        const screen = screenFor();
        const masked = (await screen?.payload(context, model, "other")) ?? context;
        const onAnswer = screen?.leaving(masked, model, false);
        const answer = await call(model, masked, options);
        onAnswer?.(answer);
        return answer;
      })
    );
  };
  // A provider may be an instance of a class, whose methods a spread would lose.
  const wrapper: Record<PropertyKey, unknown> = { [WRAPPER]: wrapping };
  for (let from = inner; from && from !== Object.prototype; from = Object.getPrototypeOf(from)) {
    for (const key of Object.getOwnPropertyNames(from) as (keyof Provider)[]) {
      const value = inner[key];
      wrapper[key] ??= typeof value === "function" ? value.bind(inner) : value;
    }
  }
  return Object.assign(wrapper, {
    stream: chat("stream"),
    streamSimple: chat("streamSimple"),
    classify: other("classify"),
    generateImages: other("generateImages"),
  }) as unknown as Provider;
}

/** An `onPayload` that runs after every extension's hook. */
function screening(screen: Screen, hooks?: OnPayload): OnPayload {
  return async (payload, model) => {
    screen.approaching++;
    try {
      payload = (await hooks?.(payload, model)) ?? payload;
    } finally {
      screen.approaching--;
    }
    return screen.payload(payload, model, "payload");
  };
}
