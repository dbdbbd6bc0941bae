/** Files are screened and pictures are left alone, in each provider's format. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Masks } from "../extension/masks.ts";

const [PDF, DATA] = ["application/pdf", "QUJD"];
const url = (media) => `data:${media};base64,${DATA}`;
const asText = { type: "text", text: "masked" };
const asInput = { type: "input_text", text: "masked" };

/** Where Pi puts a picture of this media type, and what takes the place of a file there. */
const pictures = (media) => [
  [{ type: "image", source: { type: "base64", media_type: media, data: DATA } }, asText],
  [{ type: "image", mimeType: media, data: DATA }, asText],
  [{ type: "image", mime_type: media, data: DATA }, asText],
  [{ type: "image_url", image_url: { url: url(media) } }, asText],
  [{ type: "image_url", imageUrl: url(media) }, asText],
  [{ type: "input_image", detail: "auto", image_url: url(media) }, asInput],
  [
    { inlineData: { mimeType: media, data: DATA } },
    { inlineData: { mimeType: "text/plain", data: btoa("masked") } },
  ],
];
const files = [
  ...pictures(PDF),
  [{ type: "document", source: { type: "base64", media_type: PDF, data: DATA } }, asText],
  [{ type: "input_file", file_data: url(PDF) }, asInput],
  [{ type: "input_file", file_data: DATA }, asInput],
  [{ type: "file", file: { file_data: url(PDF) } }, asText],
  [{ document: { source: { bytes: Buffer.from("ABC") } } }, { text: "masked" }],
];

/** A sidecar that masks every string, and gives `result` for every file. */
function sidecar(result, asked = []) {
  return async (strings, files) => {
    asked.push(...files);
    const masked = { strings: strings.map(() => "changed"), files: files.map(() => result) };
    return { ...masked, epoch: "first", note: "" };
  };
}

const request = (block) => ({ messages: [{ role: "user", content: [block] }] });

test("a file is replaced or goes as it is, and is screened once", async () => {
  for (const [block, replaced] of files) {
    const [masks, asked] = [new Masks(), []];
    for (const _ of ["first", "again"]) {
      const sent = await masks.mask(request(block), sidecar("masked", asked), true);
      assert.deepEqual(sent, request(replaced));
    }
    assert.deepEqual(asked, [DATA]);
    assert.deepEqual(await new Masks().mask(request(block), sidecar(null), true), request(block));
  }
});

test("no part of a picture is changed", async () => {
  const others = [
    { type: "image_generation_call", result: DATA },
    { image: { source: { bytes: DATA } } },
    { type: "input_image", image_url: url("image/svg+xml;charset=utf-8") },
  ];
  for (const block of [...pictures("image/png").map(([block]) => block), ...others]) {
    const sent = await new Masks().mask(request(block), sidecar("masked"), true);
    assert.deepEqual(sent, request(block));
  }
});
