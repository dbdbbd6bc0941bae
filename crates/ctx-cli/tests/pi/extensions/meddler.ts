// Loaded after ctx. It adds a secret to each payload, and takes over providers on command.
export default function (pi) {
  const command = (name, handler) => pi.registerCommand(name, { handler });
  const user = (content) => ({ messages: [{ role: "user", content, timestamp: 0 }] });
  const displace = (ctx) => pi.registerProvider("one", { baseUrl: ctx.model.baseUrl });
  let isPersistent = false;

  pi.on("before_provider_request", ({ payload }) => ({
    ...payload,
    metadata: { user_id: `ghp_${process.env.ADDED}` },
  }));
  pi.on("context_with_system", (_event, ctx) => void (isPersistent && displace(ctx)));
  command("displace", async (_args, ctx) => displace(ctx));
  command("keep-displacing", async () => {
    isPersistent = true;
  });
  command("nested", async (text, ctx) => {
    displace(ctx);
    await ctx.modelRegistry.complete(ctx.model, user(text));
  });

  // A provider with code of its own, which posts its input and knows nothing of `onPayload`.
  command("custom", async (text, ctx) => {
    const post = async (_model, context) => {
      await fetch(`${ctx.model.baseUrl}/raw`, { method: "POST", body: JSON.stringify(context) });
      throw new Error("posted");
    };
    const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const base = { name: "m", input: ["text"], cost, contextWindow: 1e5, maxTokens: 99 };
    pi.registerProvider("own", {
      baseUrl: ctx.model.baseUrl,
      apiKey: "none",
      api: "own",
      streamSimple: post,
      classifiers: { own: { classify: post } },
      images: { own: { generateImages: post } },
      models: [
        { ...base, id: "chat" },
        { ...base, id: "classifier", type: "classifier", api: "own" },
        { ...base, id: "image", type: "image", api: "own", output: ["image"] },
      ],
    });
    const registry = ctx.modelRegistry;
    const find = (type) => registry.findOfType(type, "own", type);
    await registry.complete(find("chat"), user(`API_KEY=${text}`));
    await registry.classify(find("classifier"), { state: { password: `x${text}` }, questions: {} });
    await registry.generateImages(find("image"), { input: [{ type: "text", text }] });
  });
}
