/** Hands a payload to the sidecar as JSON, and puts back the parts that it has changed. */

import type { Masked } from "./protocol.ts";

type Fields = Record<string, unknown>;

/** A payload on its way through the sidecar. This class knows no provider's format. */
export class Body {
  readonly json: string;
  private readonly fields: Fields;
  /** The sidecar takes an object, so anything else is put into one. */
  private readonly isWrapped: boolean;
  /**
   * The values that JSON cannot hold, keyed by their property's name and then by the text that was
   * written in their place.
   */
  private readonly held = new Map<string, Map<string, unknown>>();

  constructor(payload: unknown) {
    const { toJSON } = (payload ?? {}) as Fields;
    const value: unknown = typeof toJSON === "function" ? toJSON.call(payload) : payload;
    this.isWrapped = typeof value !== "object" || value === null || Array.isArray(value);
    this.fields = this.isWrapped ? { value } : (value as Fields);
    const hold = this.hold.bind(this);
    this.json = JSON.stringify(this.fields, function (this: Fields, key: string, written: unknown) {
      return hold(key, this[key]) ?? written;
    });
  }

  /** The payload with the sidecar's changes. Each part that has none is still the same object. */
  with({ fields, history }: Masked): unknown {
    const changed = { ...this.fields };
    for (const [name, json] of Object.entries(fields)) changed[name] = this.parse(json);
    if (history) {
      const own = this.fields[history.field] as unknown[];
      changed[history.field] = history.items.map((item) =>
        typeof item === "number" ? own[item] : this.parse(item),
      );
    }
    if (this.isWrapped) return changed.value;
    return history || Object.keys(fields).length > 0 ? changed : this.fields;
  }

  /**
   * The text to write for a `value` that JSON cannot hold. Bytes may be a file, so they go as
   * base64.
   */
  private hold(key: string, value: unknown): string | undefined {
    if (!(value instanceof AbortSignal || ArrayBuffer.isView(value))) return undefined;
    const text = ArrayBuffer.isView(value)
      ? Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString("base64")
      : "";
    this.held.set(key, (this.held.get(key) ?? new Map()).set(text, value));
    return text;
  }

  private parse(json: string): unknown {
    if (this.held.size === 0) return JSON.parse(json);
    return JSON.parse(json, (key, value) => this.held.get(key)?.get(value) ?? value);
  }
}

/** Remembers the JSON that one sidecar was given last, in order to give it only what is new. */
export class Handover {
  private readonly given = new Map<string, string>();

  /** How many bytes of the last JSON in this `series` stay, and what follows them in `json`. */
  next(series: string, json: string): { kept: number; added: string } {
    // A comma is never half of a character.
    const end = Math.max(
      0,
      json.lastIndexOf(",", sharedLength(this.given.get(series) ?? "", json)),
    );
    this.given.set(series, json);
    return { kept: Buffer.byteLength(json.slice(0, end)), added: json.slice(end) };
  }
}

/** How far two texts begin alike, to within one block. */
function sharedLength(first: string, second: string): number {
  const BLOCK = 4_096;
  const block = (text: string, start: number): string => text.slice(start, start + BLOCK);
  let length = 0;
  while (length + BLOCK <= first.length && block(first, length) === block(second, length)) {
    length += BLOCK;
  }
  return length;
}
