export default function (pi) {
  pi.registerTool({
    name: "ctx_recall",
    description: "Something else.",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [] }),
  });
}
