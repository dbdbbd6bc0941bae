/** What the extension and `ctx sidecar` say to each other. `docs/protocol.md` is the contract. */

export const PROTOCOL: number = 2;
export const REVISION: number = 3;

export interface Host {
  version: string;
  cwd: string;
  session: string;
  log?: string;
  now: number;
  model: unknown;
  thinkingLevel: string;
  compaction: unknown;
  cacheRetention: string;
  awsRegion: string;
  recall: "active" | "inactive" | "taken";
  masking: boolean;
  others: string[];
  classifiers?: Listed[];
}

export interface Listed {
  provider: string;
  model: string;
  url: string;
  hasKey: boolean;
  price: number;
}

export interface Order {
  job: string;
  provider: string;
  model: string;
  destination: string;
  context: unknown;
  timeoutMs: number;
  maxBytes: number;
}

export interface Outcome {
  job: string;
  stopped?: "elsewhere" | "redirect" | "too-large" | "late";
  answeredBy?: string;
  result?: unknown;
}

export interface Command {
  type: "command";
  name: string;
  args: string;
  compacted?: boolean;
  lastError?: string;
  addedMs?: number;
}

export interface Target {
  provider: string;
  model: string;
  host: string;
  requested?: string;
}

export interface Consent {
  type: "consent";
  title: string;
  choices: { block: string; once: string; session: string; notSecret: string };
  grants: string[];
  standIns: string[];
  refusal: string;
  unattended: string;
}

/**
 * What a payload is: the body of a chat, what a custom provider makes that from, or anything else.
 */
export type Series = "payload" | "context" | "other";

/** A payload to screen. A call has only what is new in its JSON. */
export interface Screening {
  type: "screen";
  series: Series;
  api?: string;
  target?: Target;
}

export interface Masked {
  type: "masked";
  /** The JSON of each field that has changed. */
  fields: Record<string, string>;
  /** The history, if that has changed. Each item is its JSON, or its index if it stays as it is. */
  history?: { field: string; items: (number | string)[] };
}

export type HostEvent =
  | { type: "part" | "sync" | "request" | "boundary" | "failed" | "capabilities" | "closing" }
  | { type: "threshold"; tokens: number }
  | (Screening & { json: string })
  | { type: "leaving"; session: string; body: string; target: Target; standIns: string[] }
  | { type: "answered"; ticket: unknown; message: unknown }
  | { type: "recall"; query: unknown }
  | { type: "tool"; name: string; input: unknown; granted: string[] }
  | ({ type: "classified" } & Outcome)
  | Command;

export interface Call {
  reset: boolean;
  entries: unknown[];
  host: Host;
  event: Exclude<HostEvent, Screening> | (Screening & { kept: number; added: string });
  unlogged?: Gap;
}

export interface Gap {
  from: number;
  to: number;
  requests: number;
}

export type Action =
  | { type: "compact" | "cancel" }
  | { type: "retry"; entry: string }
  | { type: "answer"; text: string; picturesOf: string[] }
  | { type: "refuse"; text: string }
  | Masked
  | { type: "logged"; ticket: unknown }
  | { type: "restore"; input: object }
  | Consent
  | { type: "ask"; title: string; choices: { label: string; args: string }[] };

export interface Reply {
  id: number;
  record: unknown[];
  edits?: EditsEntry;
  marks?: unknown;
  notices: { level: "info" | "warning" | "error"; text: string }[];
  footer?: string;
  modelFooter?: string;
  action?: Action;
  classify?: Order;
  isScoring?: boolean;
  hasOpenWork?: boolean;
  error?: string;
}

/** Changes to what is sent. Messages are named by the ids of Pi's entries. */
export interface EditsEntry {
  version: number;
  texts: Record<string, string | null>;
  withoutReasoning: string[];
  folds: Record<string, { entries: string[]; text: string } | null>;
}

export const EDITS_ENTRY: string = "ctx-edits";
export const LEDGER_ENTRY: string = "ctx-ledger";
export const MARKS_ENTRY: string = "ctx-marks";
export const RECALL_TOOL: string = "ctx_recall";
export const STAND_IN_PREFIX: string = "CTX_SECRET_";
export const STUB_PREFIX: string = "[ctx omitted";
