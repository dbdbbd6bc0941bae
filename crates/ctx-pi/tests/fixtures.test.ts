/** The extension's half of the fixtures. `fixtures.rs` holds the sidecar to the other half. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Branch } from "../extension/branch.ts";
import branches from "./fixtures/branches.json" with { type: "json" };

/** Pi's session manager, with its leaf at the last of `entries`. */
function session(entries) {
  const linked = entries.map((entry, at) => ({ ...entry, parentId: entries[at - 1]?.id ?? null }));
  return {
    getLeafId: () => linked.at(-1).id,
    getEntry: (id) => linked.find((entry) => entry.id === id),
  };
}

/** Pi's copies of the messages in `entries`, after its own edits. */
function context(entries) {
  const edited = (entry) => entries.findLast(({ targetId }) => targetId === entry.id)?.replacement;
  const messages = entries.filter(({ type }) => type === "message");
  return structuredClone(messages.map((entry) => ({ ...entry.message, ...edited(entry) })));
}

function sent(branch, messages) {
  branch.edits.applyTo(messages);
  const text = ({ content }) => content.map((block) => block.text ?? block.thinking ?? "").join("");
  return branch.edits.folds.applyTo(messages).map(text);
}

for (const { name, entries, told, sent: expected } of branches) {
  test(name, () => {
    const branch = new Branch();
    const entry = { type: "custom", id: "told", customType: "ctx-edits", data: told };
    branch.follow(session(told ? [...entries, entry] : entries));
    assert.deepEqual(sent(branch, context(entries)), expected);
  });
}

test("the edits follow the branch with no sidecar, and do not undo another extension's", () => {
  const [branch, { entries }] = [new Branch(), branches[1]];
  branch.follow(session(entries));
  const changed = context(entries);
  changed[1].content[0].text = "censored";
  assert.equal(sent(branch, changed)[1], "[stub]");
  branch.follow(session(entries.slice(0, 2)));
  assert.equal(sent(branch, context(entries))[1], "original");
});

test("a recap does not bring back what another extension has taken out", () => {
  const [branch, { entries, told }] = [new Branch(), branches.at(-1)];
  branch.follow(
    session([...entries, { type: "custom", id: "told", customType: "ctx-edits", data: told }]),
  );
  const changed = context(entries);
  changed[1].content[0].text = "censored";
  assert.deepEqual(sent(branch, changed), ["[recap]"]);
});

test("the host's own edit wins before any sidecar has said so", () => {
  const [branch, { entries }] = [new Branch(), branches[4]];
  branch.follow(session(entries));
  assert.equal(sent(branch, context(entries))[1], "redacted");
});
