import { readFileSync } from "node:fs";

// Pi has no documents of its own, so an extension adds one to the request.
export default function (pi) {
  pi.on("before_provider_request", ({ payload }) => {
    const data = readFileSync("attached.txt", "base64");
    const source = { type: "base64", media_type: "text/plain", data };
    const attached = { role: "user", content: [{ type: "document", source }] };
    return { ...payload, messages: [attached, ...payload.messages] };
  });
}
