// Tools whose schemas look a little like a signed reasoning block with a secret in it.
export default function (pi) {
  pi.registerTool({
    name: "sign",
    label: "Sign",
    description: "Signs a row",
    parameters: {
      type: "object",
      properties: {
        signature: { type: "string" },
        database: { type: "string", description: process.env.ADDED },
      },
    },
    execute: async () => ({ content: [] }),
  });
}
