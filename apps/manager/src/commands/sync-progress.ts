import { keyOf, minute, type Summary, second } from "@hostwright/core";
import type { Overview } from "@hostwright/engine";
import type { Terminal } from "../cli/app.ts";
import { printable } from "../cli/style.ts";
import { groupBy } from "../view/groups.ts";
import { phaseCounts } from "./sync-report.ts";

type Fleet = Pick<Overview, "hosts" | "others">;

const mostWaits = 6;

/** The counts by phase, and then a line for each reason to wait, with one example in its own words. */
function progressLines(fleet: Fleet): string[] {
  const hosts = fleet.hosts();
  const unready = (name: string, summary: Summary | undefined): (Summary & { name: string })[] =>
    summary && summary.severity !== "ready" ? [{ ...summary, name }] : [];
  const groups = [
    fleet.others().flatMap(({ resource, summary }) => unready(keyOf(resource), summary)),
    hosts.flatMap(({ host, summary }) => unready(host.metadata.name, summary)),
  ].flatMap((waiting) => [...groupBy(waiting, ({ reason }) => reason).values()]);
  const needsPerson = ([first]: readonly Summary[]): number =>
    Number(first?.severity === "stalled" || first?.severity === "blocked");
  const waits = groups
    .sort((a, b) => needsPerson(b) - needsPerson(a))
    .flatMap(([first, ...rest]) => {
      const more = rest.length > 0 ? ` and ${rest.length} more` : "";
      return first ? [printable(`  ${first.name}${more}: ${first.reason}: ${first.message}`)] : [];
    });
  const cut = waits.length > mostWaits ? [`  and ${waits.length - mostWaits} more reasons`] : [];
  return [phaseCounts(hosts) || "No hosts", ...waits.slice(0, mostWaits), ...cut];
}

const redrawMs = 200;
/** A log gets no more than this, and no less than `silenceMs` allows, so that a job does not look hung. */
const logMs = 10 * second;
const silenceMs = minute;

/** Shows what `sync` waits for: in place on a terminal, and as plain lines anywhere else. */
export class SyncProgress {
  readonly #output: Terminal["stderr"];
  readonly #inPlace: boolean;
  /** How many lines are on the screen. */
  #drawn = 0;
  #lookedAtMs = 0;
  #logged = { text: "", atMs: 0 };

  constructor({ stderr, env }: Terminal) {
    this.#output = stderr;
    this.#inPlace = stderr.isTTY === true && env.TERM !== "dumb";
  }

  /** May be called at any rate. */
  show(fleet: Fleet, elapsedMs: number): void {
    if (elapsedMs - this.#lookedAtMs < (this.#inPlace ? redrawMs : logMs)) return;
    this.#lookedAtMs = elapsedMs;
    const text = progressLines(fleet).join("\n");
    const timed = `${Math.floor(elapsedMs / second)}s  ${text}`;
    if (this.#inPlace) {
      this.#draw(timed.split("\n"));
    } else if (text !== this.#logged.text || elapsedMs - this.#logged.atMs >= silenceMs) {
      this.#logged = { text, atMs: elapsedMs };
      this.#output.write(`${timed}\n`);
    }
  }

  /** Writes text that stays, where the progress was. That is drawn again below it. */
  write(text: string): void {
    this.#control(this.#erased());
    if (text !== "") this.#output.write(text);
  }

  clear(): void {
    this.write("");
  }

  #control(text: string): void {
    if (text === "") return;
    if (this.#output.writeControls) this.#output.writeControls(text);
    else this.#output.write(text);
  }

  #erased(): string {
    const drawn = this.#drawn;
    this.#drawn = 0;
    return drawn === 0 ? "" : `\r\x1b[${drawn}A\x1b[J`;
  }

  #draw(lines: readonly string[]): void {
    const width = (this.#output.columns || 80) - 1;
    const fitted = lines.map((line) => (line.length > width ? `${line.slice(0, width - 1)}…` : line));
    // Wrapping is off meanwhile, since a wide character could still make a line into two.
    this.#control(`${this.#erased()}\x1b[?7l${fitted.join("\n")}\n\x1b[?7h`);
    this.#drawn = lines.length;
  }
}
