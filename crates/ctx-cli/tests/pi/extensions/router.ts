// A virtual model with no prices or limits of its own, which sends everything to provider `two`.
export default function (pi) {
  pi.registerVirtualModel({
    provider: "router",
    id: "auto",
    name: "Auto",
    route: (_request, ctx) => ({
      model: ctx.modelRegistry.find("two", "model"),
      thinkingLevel: "off",
    }),
  });
}
