/** Masks a request's strings, and remembers the results so that only new strings are screened. */

import { FILE, rewrite } from "./payload.ts";
import { type Masked, STAND_IN_PREFIX } from "./protocol.ts";

/** Screens strings, each with whether the model wrote it, and files in base64. */
export type Screener = (strings: [string, boolean][], files: string[]) => Promise<Masked>;

/** The keys of strings that a sentence can be added to. */
const PROSE = /^(text|content|output|error|result|system|instructions|system_?[iI]nstruction)$/;

export class Masks {
  private epoch = "";
  private note = "";
  /** By text, for what others wrote and for what the model wrote. */
  private readonly results = [new Map<string, string>(), new Map<string, string>()] as const;
  /** By a file's base64, the text that replaces it. That is empty for one that goes as it is. */
  private readonly files = new Map<string, string>();
  private mostStrings = 0;
  private queue: Promise<unknown> = Promise.resolve();

  /** `value` with its strings masked. One at a time, since each may empty the results. */
  mask(value: unknown, screen: Screener, explains: boolean): Promise<unknown> {
    const turn = this.queue.then(async () =>
      (await this.learn(value, screen)) ? this.apply(value, explains) : value,
    );
    this.queue = turn.catch(() => {});
    return turn;
  }

  /** Gets a result for each string of `value`, and says whether any is changed or holds a stand-in. */
  private async learn(value: unknown, screen: Screener): Promise<boolean> {
    if (this.results[0].size + this.results[1].size > 2 * this.mostStrings + 1_000) this.forget();
    for (;;) {
      const strings: [string, boolean][] = [];
      const files: string[] = [];
      let [count, hasStandIn] = [0, false];
      rewrite(value, (text, own, key) => {
        const result = this.resultOf(text, own, key);
        if (result === undefined && key === FILE) files.push(text);
        else if (result === undefined) strings.push([text, own]);
        hasStandIn ||= result !== undefined && result !== "";
        count++;
        return text;
      });
      this.mostStrings = Math.max(this.mostStrings, count);
      const masked = await screen(strings, files);
      if (masked.strings.length !== strings.length) throw new Error("a string has no result");
      if ((masked.files?.length ?? 0) !== files.length) throw new Error("a file has no result");
      const isCurrent = masked.epoch === this.epoch;
      if (!isCurrent) this.forget();
      [this.epoch, this.note] = [masked.epoch, masked.note];
      strings.forEach(([text, own], at) => {
        // The empty result is for a string that stays as it is, and has no stand-in.
        const result = masked.strings[at] ?? (text.includes(STAND_IN_PREFIX) ? text : "");
        this.results[own ? 1 : 0].set(text, result);
        hasStandIn ||= result !== "";
      });
      files.forEach((base64, at) => {
        const result = masked.files?.[at] ?? "";
        this.files.set(base64, result);
        hasStandIn ||= result !== "";
      });
      if (isCurrent || strings.length + files.length === count) return hasStandIn;
    }
  }

  private resultOf(text: string, own: boolean, key: string): string | undefined {
    return (key === FILE ? this.files : this.results[own ? 1 : 0]).get(text);
  }

  private forget(): void {
    for (const results of this.results) results.clear();
    this.files.clear();
  }

  /** The first stand-in of a request is explained, so the explanation stays where it is cached. */
  private apply(value: unknown, explains: boolean): unknown {
    let owesNote = explains;
    return rewrite(value, (text, own, key) => {
      const result = this.resultOf(text, own, key);
      if (result === undefined) throw new Error("a string has no result");
      if (result === "") return text;
      const takesNote = key === FILE ? result.includes(STAND_IN_PREFIX) : PROSE.test(key);
      if (!owesNote || own || !takesNote) return result;
      owesNote = false;
      return result.includes(this.note) ? result : `${result}\n\n${this.note}`;
    });
  }
}
