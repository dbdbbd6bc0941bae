/** `/verify`, and the tools that it turns on. Each tool is one step of `ctx evidence`. */

import {
  type ExtensionAPI,
  getShellConfig,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { binary } from "./sidecar.ts";

const WORKFLOW: string = `Verify the work in this repository, with evidence.
1. Call verify_start with the goal, and criteria that would show that it is met.
2. For each criterion, call verify_add_evidence with a command of that type. verify_attach adds screenshots and logs.
3. Read each output, and record what it shows with verify_review. A passing command alone proves nothing.
4. Call verify_finish with your notes. Editing a file makes earlier evidence stale, and an untracked file fails the run.
Report a failure as it is. Do not commit, delete or weaken anything to get a better verdict.`;

const text = { type: "string" } as const;
const list = (items: object): object => ({ type: "array", items });
const object = (properties: object, ...required: string[]): object => ({
  type: "object",
  properties,
  required,
});
const type: object = {
  type: "string",
  enum: ["test", "build", "lint", "typecheck", "diff", "file-read", "browser", "screenshot", "log"],
};

const TOOLS: Record<string, [description: string, parameters: object]> = {
  verify_start: [
    "Open a verification run, and get the ids of its criteria.",
    object({ goal: text, criteria: list(object({ type, text }, "type", "text")) }, "goal"),
  ],
  verify_add_evidence: [
    "Run a shell command as evidence for a criterion. To reproduce a failure, give its " +
      "expectedExitCode. junit names XML that the command writes. timeout is in seconds.",
    object(
      {
        criterion: text,
        type,
        command: text,
        expectedExitCode: { type: "integer" },
        junit: text,
        summary: text,
        timeout: { type: "integer" },
      },
      "criterion",
      "command",
    ),
  ],
  verify_attach: [
    "Copy a screenshot, log, video or trace into the bundle. With a criterion, it is evidence.",
    object({ path: text, label: text, description: text, criterion: text }, "path"),
  ],
  verify_review: [
    "Record whether evidence, such as EV-001, shows what its criterion asks.",
    object(
      {
        evidence: text,
        verdict: { type: "string", enum: ["supports", "does-not-support", "unclear"] },
        notes: text,
      },
      "evidence",
      "verdict",
      "notes",
    ),
  ],
  verify_finish: [
    "Get the verdict, and write the report, which the user is shown. tests are those that you " +
      "added or changed, and each must pass in the JUnit XML of some evidence.",
    object({
      changes: list(object({ file: text, summary: text }, "summary")),
      tests: list(object({ name: text, file: text, behavior: text }, "name")),
      skipped: list(text),
      limitations: list(text),
    }),
  ],
};

/**
 * A line for Pi's `bash` tool, in which the user's guards see the command as the model wrote it.
 */
function throughBash({ command, ...rest }: { command: string }, shell: string): string {
  const words = [binary(), "evidence", "tool", "verify_add_evidence", JSON.stringify(rest), shell];
  const quoted = words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  let end = "END_OF_COMMAND";
  while (command.includes(end)) end += "_";
  return `${quoted} <<'${end}'\n${command}\n${end}`;
}

export function registerVerify(pi: ExtensionAPI): void {
  const names = Object.keys(TOOLS);
  let pendingReport: string | undefined;

  const tool = (name: string, description: string, parameters: object): ToolDefinition => ({
    name,
    label: name,
    description,
    parameters: parameters as ToolDefinition["parameters"],
    // A judgement in the same reply as its evidence has to wait for it.
    executionMode: "sequential",
    async execute(_id, input, signal, _onUpdate, ctx) {
      const { shell } = getShellConfig(pi.getSettings().shellPath);
      const { cwd } = ctx;
      if (name === "verify_add_evidence" && ctx.tools?.some((tool) => tool.name === "bash")) {
        const command = throughBash(input as { command: string }, shell);
        const { result, isError } = await ctx.executeTool("bash", { command });
        return { content: result.content, details: undefined, isError };
      }
      const words = ["evidence", "tool", name, JSON.stringify(input), shell];
      const { code, stdout, stderr } = await pi.exec(binary(), words, { cwd, signal });
      if (code !== 0 || !stdout) throw new Error(stderr.trim() || `cannot run ${binary()}`);
      const answer = JSON.parse(stdout) as { text: string; report: string | null };
      pendingReport = answer.report ?? pendingReport;
      return { content: [{ type: "text", text: answer.text }], details: undefined };
    },
  });

  pi.registerCommand("verify", {
    description: "Have the agent gather evidence for its work, and show the report",
    handler: async (goal, ctx) => {
      await ctx.waitForIdle();
      const isOthers = (tool: { name: string; description: string }): boolean =>
        names.includes(tool.name) && tool.description !== TOOLS[tool.name]?.[0];
      const taken = pi.getAllTools().find(isOthers);
      if (taken) return ctx.ui.notify(`ctx: another extension owns ${taken.name}.`, "warning");
      // Registered only now, so that they cost no tokens until they are wanted.
      for (const [name, declared] of Object.entries(TOOLS))
        pi.registerTool(tool(name, ...declared));
      pi.setActiveTools([...new Set([...pi.getActiveTools(), ...names])]);
      if (!names.every((name) => pi.getActiveTools().includes(name))) {
        return ctx.ui.notify(`ctx: /verify needs ${names.join(", ")} in --tools.`, "warning");
      }
      pi.sendUserMessage(goal.trim() ? `${WORKFLOW}\n\nThe goal: ${goal.trim()}` : WORKFLOW);
    },
  });

  pi.on("agent_settled", () => {
    const content = pendingReport;
    pendingReport = undefined;
    if (!content) return;
    pi.sendMessage({ customType: "ctx-evidence", content, display: true }, { triggerTurn: false });
  });
}
