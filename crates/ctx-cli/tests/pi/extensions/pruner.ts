export default function (pi) {
  pi.registerCommand("s1-compact", { handler: async () => {} });
}
