// Does what a user or another extension might, on a command or from a tool.
export default function (pi) {
  const dropRecall = () => pi.setActiveTools(pi.getActiveTools().filter((n) => n !== "ctx_recall"));
  const command = (name, handler) => pi.registerCommand(name, { handler });
  command("reload-all", (_args, ctx) => ctx.reload());
  command("go-to", (id, ctx) => ctx.navigateTree(id));
  command("leave-for", (id, ctx) => ctx.navigateTree(id, { summarize: true }));
  command("drop-recall", async () => dropRecall());
  command("checkpoint", async () =>
    pi.appendEntry("codex", { kind: "openai-codex-native-compaction", replacementHistory: [] }),
  );
  pi.registerTool({
    name: "drop_recall",
    description: "Turns recall off.",
    parameters: { type: "object", properties: {} },
    async execute() {
      dropRecall();
      return { content: [{ type: "text", text: "off" }] };
    },
  });
}
