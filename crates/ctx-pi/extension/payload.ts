/** Finds the strings of a request in any provider's format, and puts their masked forms back. */

import { fileIn, isDataUrl } from "./files.ts";

/** The key under which a file's base64 is rewritten. Any other text for it replaces the file. */
export const FILE = "attached file";

/** Gives the text to send for a string. `own` says that the model wrote it. */
export type Rewrite = (text: string, own: boolean, key: string) => string;
type Fields = Record<string, unknown>;

const SIGNATURES = [
  "signature",
  "thinkingSignature",
  "thoughtSignature",
  "thought_signature",
  "textSignature",
  "encrypted_content",
];
/** What holds a request together. A private term such as "user" must not break it. */
const STRUCTURE =
  /^(role|type|model|modelId|api|provider|name|toolName|id|(call|tool_use|tool_call)_id|tool(Use|Call)Id|media_type|mime_?[tT]ype)$/;
/** Below these is a tool's own data, in which no key means anything to the provider. */
const TOOL_DATA = ["args", "arguments", "response", "json", "details"];
/** Where Google's format has a tool's own text among that data. */
const RESULTS = ["output", "error"];
/** History comes last, so that the order in which strings are met never changes as it grows. */
const HISTORY = ["messages", "input", "contents"];
/** Google's own marker for a call that has no signature. */
const UNSIGNED = "skip_thought_signature_validator";
const DROPPED = Symbol("dropped");

/** `payload` with every string but the opaque ones rewritten. What is unchanged is not copied. */
export function rewrite(payload: unknown, each: Rewrite): unknown {
  const result = walk(payload, each, "", false, false);
  if (result === DROPPED) throw new Error("the whole request is one signed block");
  return result;
}

/** The other models that a request lets its provider answer with: Anthropic's, and a router's. */
export function fallbacksOf(payload: unknown): string[] {
  const { fallbacks, models, providerOptions } = (payload ?? {}) as Fields;
  const routed = (providerOptions as { gateway?: Fields } | undefined)?.gateway?.models;
  const named = [fallbacks, models, routed].flat().filter(Boolean);
  return named.map((model) => String((model as Fields).model ?? model));
}

/**
 * `payload` without what Pi only records of a tool's work. The `pi-messages` format sends whole
 * messages, and their `details` hold lines that the model never read, and restored values.
 */
export function withoutRecords(payload: unknown): unknown {
  const { context } = (payload ?? {}) as { context?: { messages?: Fields[] } };
  if (!Array.isArray(context?.messages)) return payload;
  const messages = context.messages.map((message) => {
    const { details: _details, nestedCalls: _calls, structuredContent: _data, ...sent } = message;
    return message.role === "toolResult" ? sent : message;
  });
  return { ...(payload as Fields), context: { ...context, messages } };
}

function walk(value: unknown, each: Rewrite, key: string, own: boolean, isData: boolean): unknown {
  if (typeof value === "string")
    return each(value, own, isData && !RESULTS.includes(key) ? "" : key);
  if (Array.isArray(value)) return walkList(value, each, key, own, isData);
  if (typeof value !== "object" || value === null) return value;
  if (ArrayBuffer.isView(value) || value instanceof AbortSignal) return value;
  if ("toJSON" in value && typeof value.toJSON === "function") {
    return walk(value.toJSON(), each, key, own, isData);
  }
  const fields = value as Fields;
  if (isData) return walkData(fields, each, own);
  const file = fileIn(fields);
  if (file) {
    const text = each(file.base64, false, FILE);
    if (text !== file.base64) return file.replaced(text);
  }
  return walkBlock(fields, each, key, own || isOwn(fields));
}

function walkList(
  list: unknown[],
  each: Rewrite,
  key: string,
  own: boolean,
  isData: boolean,
): unknown {
  const items = list.map((item) => walk(item, each, key, own, isData));
  if (items.every((item, at) => item === list[at])) return list;
  // OpenAI refuses a call whose id ties it to reasoning that is not there.
  let isOrphan = false;
  const kept = items.flatMap((item, at) => {
    const { type, role } = (list[at] ?? {}) as Fields;
    isOrphan = item === DROPPED ? type === "reasoning" : isOrphan && role !== "user";
    if (item === DROPPED && type === "thought" && leadsToCall(list, at)) {
      return [{ type, signature: UNSIGNED }];
    }
    if (item === DROPPED) return [];
    return [isOrphan && isOwn(item as Fields) ? { ...(item as Fields), id: undefined } : item];
  });
  if (kept.length > 0) return kept;
  return key === "content" || key === "parts" ? DROPPED : undefined;
}

/** Google refuses a call in a step that has no signed thought before it. */
function leadsToCall(list: unknown[], at: number): boolean {
  const types = list.slice(at + 1).map((item) => (item as Fields).type);
  return types.find((type) => type !== "model_output") === "function_call";
}

function walkData(fields: Fields, each: Rewrite, own: boolean): unknown {
  const before = Object.entries(fields);
  const after = before.map(([key, value]) => [
    each(key, own, ""),
    walk(value, each, key, own, true),
  ]);
  const isSame = before.every(
    ([key, value], at) => after[at]?.[0] === key && after[at]?.[1] === value,
  );
  return isSame ? fields : Object.fromEntries(after);
}

function walkBlock(fields: Fields, each: Rewrite, parent: string, own: boolean): unknown {
  let copy: Fields | undefined;
  const keys = Object.keys(fields);
  if (parent === "") keys.sort((a, b) => Number(HISTORY.includes(a)) - Number(HISTORY.includes(b)));
  for (const key of keys) {
    const value = fields[key];
    if (typeof value === "string" && isOpaque(fields, parent, key, value)) continue;
    const isData = TOOL_DATA.includes(key) || (key === "input" && parent !== "");
    // The sections of a system prompt are prose, whatever they are called.
    const after = walk(value, each, parent === "sections" ? "text" : key, own, isData);
    if (after === DROPPED) return DROPPED;
    if (after !== value) {
      copy ??= { ...fields };
      copy[key] = after;
    }
  }
  const signature =
    copy && own && SIGNATURES.find((key) => fields[key] && typeof fields[key] === "string");
  if (!copy || !signature) return copy ?? fields;
  // Edited reasoning would be refused, so it goes. A call or an answer cannot, so its signature does.
  const isThought =
    fields.thought === true || !(fields.functionCall || "text" in fields || fields.arguments);
  if (isThought || parent === "reasoningText" || fields.type === "reasoning.text") return DROPPED;
  return { ...copy, [signature]: fields.functionCall ? UNSIGNED : undefined };
}

function isOwn({ role, type }: Fields): boolean {
  const isOwnType = /^(reasoning|thought|model_output|\w+_call)$/.test(String(type));
  return role === "assistant" || role === "model" || isOwnType;
}

function isOpaque(fields: Fields, parent: string, key: string, text: string): boolean {
  if (STRUCTURE.test(key)) return text.length <= 512;
  const type = String(fields.type);
  if (key === "data") {
    const hasBytes = /^(base64|image|document|redacted_thinking|reasoning\.encrypted)$/;
    return parent === "inlineData" || hasBytes.test(type);
  }
  if (key === "bytes") return parent === "source" || type === "image";
  if (key === "detail") return type === "input_image" || parent === "image_url";
  if (key === "result") return type === "image_generation_call";
  if (key === "file_data") {
    const isFile = type === "input_file" || parent === "file";
    return isFile && (isDataUrl(text) || !text.startsWith("data:"));
  }
  return SIGNATURES.includes(key) || (/url$/i.test(key) && isDataUrl(text));
}
