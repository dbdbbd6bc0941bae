/** One `ctx sidecar` child. It ends when its input does, so it cannot outlive Pi. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Call, PROTOCOL, REVISION, type Reply } from "./protocol.ts";

const DEADLINE_MS = 3_000;
/** A call's deadline grows by a millisecond for each this many characters. */
const CHARACTERS_PER_MS = 2_000;
const REINSTALL = "Run `ctx install pi` with the ctx that you want, then /reload.";

/** A child that was too slow. Unlike one that died, it is not worth a second try at once. */
export class Late extends Error {}
/** A signal has ended the child, so another may well do better. */
export class Killed extends Error {}

/**
 * The `ctx` program: the first of `CTX_BINARY`, the installed copy, a build in the checkout that
 * this file is in, npm's copy, and the one on `PATH`.
 */
export function binary(): string {
  const here = dirname(fileURLToPath(import.meta.url));
  const name = process.platform === "win32" ? "ctx.exe" : "ctx";
  const inCheckout = existsSync(join(here, "..", "Cargo.toml"));
  const builds = inCheckout ? ["release", "debug"] : [];
  const folders = [here, ...builds.map((profile) => join(here, "../../../target", profile))];
  const near = folders.map((at) => join(at, name)).find(existsSync);
  return process.env.CTX_BINARY || near || fromNpm(name) || name;
}

function fromNpm(name: string): string | undefined {
  try {
    const { platform, arch } = process;
    return createRequire(import.meta.url).resolve(`ctx-cli-${platform}-${arch}/${name}`);
  } catch {
    return undefined;
  }
}

export class Sidecar {
  private readonly path: string = binary();
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly greeted: Promise<void>;
  private waiting?: { resolve: (line: string) => void; reject: (error: Error) => void };
  private ended?: Error;
  private unread = "";
  private errorOutput = "";
  private calls = 0;

  constructor() {
    this.child = spawn(this.path, ["sidecar"], { windowsHide: true });
    const { stdin, stdout, stderr } = this.child;
    stdout.setEncoding("utf8").on("data", (text: string) => this.read(text));
    stderr.setEncoding("utf8").on("data", (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(0, 300);
    });
    // A write fails only when the child has gone, and `close` says more about that.
    stdin.on("error", () => {});
    this.child.on("error", (error: NodeJS.ErrnoException) => {
      this.stop(new Error(`cannot start ${this.path} (${error.code}). ${REINSTALL}`));
    });
    this.child.on("close", (code, signal) => {
      const said = this.errorOutput.trim().split("\n")[0];
      const advice = this.calls === 0 ? `. ${REINSTALL}` : "";
      const Ending = signal ? Killed : Error;
      this.stop(new Ending(`${this.path} ended (${signal ?? (said || code)})${advice}`));
    });
    // Only a call's own deadline keeps Pi waiting.
    this.child.unref();
    // Under Bun, which Pi's release binaries run on, a pipe is no socket and may have no `unref`.
    for (const pipe of [stdin, stdout, stderr]) (pipe as Partial<Socket>).unref?.();
    this.greeted = this.line(DEADLINE_MS).then((line) => this.checkGreeting(line));
  }

  /** Makes one call. The caller waits for each before it makes the next. */
  async call(call: Call): Promise<Reply> {
    await this.greeted;
    const id = ++this.calls;
    const line = `${JSON.stringify({ id, ...call })}\n`;
    const answer = this.line(DEADLINE_MS + line.length / CHARACTERS_PER_MS);
    this.child.stdin.write(line);
    const reply = JSON.parse(await answer) as Reply;
    if (reply.error !== undefined || reply.id !== id) {
      throw new Error(reply.error ?? "the sidecar answered another call");
    }
    return reply;
  }

  stop(why: Error): void {
    this.ended ??= why;
    this.child.kill("SIGKILL");
    this.waiting?.reject(this.ended);
  }

  private checkGreeting(line: string): void {
    const spoken = /"protocol":(\d+)/.exec(line)?.[1] ?? "none";
    if (spoken !== String(PROTOCOL)) {
      throw new Error(
        `the extension (protocol ${PROTOCOL}) and ${this.path} (protocol ${spoken}) do not ` +
          `match. ${REINSTALL}`,
      );
    }
    if (Number(/"revision":(\d+)/.exec(line)?.[1] ?? 1) < REVISION) {
      throw new Error(`${this.path} is older than the extension. ${REINSTALL}`);
    }
  }

  private read(text: string): void {
    const end = text.indexOf("\n");
    if (end < 0) {
      this.unread += text;
      return;
    }
    const line = this.unread + text.slice(0, end);
    this.unread = text.slice(end + 1);
    this.waiting?.resolve(line);
  }

  private async line(deadline: number): Promise<string> {
    if (this.ended) throw this.ended;
    let answered = false;
    // When Pi itself was busy or suspended, the answer is waiting to be read: look once more.
    const timer = setTimeout(() => {
      setImmediate(() => answered || this.stop(new Late("the sidecar did not answer in time")));
    }, deadline);
    try {
      return await new Promise<string>((resolve, reject) => {
        this.waiting = { resolve, reject };
      });
    } finally {
      answered = true;
      clearTimeout(timer);
    }
  }
}
