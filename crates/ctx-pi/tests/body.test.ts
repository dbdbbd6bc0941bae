/** A payload's way to the sidecar and back. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Body, Handover } from "../extension/body.ts";
import { throughMask } from "../extension/whole-messages.ts";

test("what the sidecar has not changed stays the same object, and so does what JSON cannot hold", () => {
  const [bytes, abortSignal] = [Buffer.from("ABC"), new AbortController().signal];
  const messages = [{ text: "kept" }, { text: "dropped" }, { text: "secret", source: { bytes } }];
  const payload = { config: { abortSignal, system: "secret" }, tools: [{}], messages };
  const body = new Body(payload);
  const masked = JSON.parse(body.json.replaceAll("secret", "masked"));
  assert.equal(masked.messages[2].source.bytes, "QUJD");
  assert.equal(body.with({ fields: {} }), payload);

  const history = { field: "messages", items: [0, JSON.stringify(masked.messages[2])] };
  const sent = body.with({ fields: { config: JSON.stringify(masked.config) }, history });
  assert.deepEqual(sent.config, { abortSignal, system: "masked" });
  assert.deepEqual(sent.messages, [messages[0], { text: "masked", source: { bytes } }]);
  assert.ok(sent.tools === payload.tools && sent.messages[0] === messages[0]);
  assert.equal(payload.config.system, "secret");
});

test("a payload that is no plain object cannot go around its changes", () => {
  const written = new Body({ toJSON: () => ({ text: "secret" }) });
  assert.equal(JSON.stringify(written.with({ fields: { text: '"masked"' } })), '{"text":"masked"}');
  assert.deepEqual(new Body(["secret"]).with({ fields: { value: '["masked"]' } }), ["masked"]);
});

test("only what is new is handed over, and it adds up to the whole in bytes", () => {
  const handover = new Handover();
  const items = Array.from({ length: 4_000 }, (_, number) => `é😀${number}`);
  let known = Buffer.alloc(0);
  const added = [items, [...items, "new"], items.slice(0, 3_000), ["other"], items].map((list) => {
    const json = JSON.stringify(list);
    const { kept, added } = handover.next("payload", json);
    known = Buffer.concat([known.subarray(0, kept), Buffer.from(added)]);
    assert.equal(known.toString(), json);
    return added.length < 5_000;
  });
  assert.deepEqual(added, [false, true, true, true, false]);
  assert.equal(handover.next("context", JSON.stringify(items)).kept, 0);
});

test("whole messages are masked as a history, without what Pi only records", async () => {
  const messages = [{ role: "toolResult", content: "ok", details: "diff", nestedCalls: {} }];
  const expected = [{ role: "toolResult", content: "ok" }];
  const mask = async (flat) => {
    assert.deepEqual(flat, { model: "m", context: { system: "s" }, messages: expected });
    return flat;
  };
  const sent = await throughMask({ model: "m", context: { system: "s", messages } }, mask);
  assert.deepEqual(sent, { model: "m", context: { system: "s", messages: expected } });
});
