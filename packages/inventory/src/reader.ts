import { setImmediate } from "node:timers/promises";
import { keyOf, kinds, type Providers, type Resource, sameData } from "@hostwright/core";
import type { ParsedFile } from "./entry.ts";
import { largestFile, tooLarge } from "./limits.ts";
import type { Inventory } from "./loader.ts";
import { inOrder, locate } from "./locate.ts";
import { isHelmTemplate } from "./other-tools.ts";
import { parseFile } from "./parse-file.ts";
import { fileProblem } from "./problem.ts";
import type { Snapshot, SourceFile } from "./sources/source.ts";
import { checkAcross } from "./validation/across.ts";
import { Validator } from "./validation/validator.ts";

type Pause = () => Promise<void> | undefined;
type ParsedFiles = ReadonlyMap<string, { readonly version: string; readonly parsed: ParsedFile }>;

const longestTurnMs = 25;

/** A large inventory takes seconds to parse, during which a manager must still renew its lease and answer probes. */
function pauser(signal: AbortSignal | undefined): Pause {
  let since = performance.now();
  return () => {
    signal?.throwIfAborted();
    if (performance.now() - since < longestTurnMs) return undefined;
    since = performance.now();
    return setImmediate();
  };
}

/** Turns snapshots into inventories, doing again only the work that a change calls for. */
export class Reader {
  readonly #providers: Providers;
  readonly #validator: Validator;
  #files: ParsedFiles = new Map();
  #lastGood: ReadonlyMap<string, Resource> = new Map();

  static async create(providers: Providers): Promise<Reader> {
    return new Reader(providers, await Validator.create(providers));
  }

  private constructor(providers: Providers, validator: Validator) {
    this.#providers = providers;
    this.#validator = validator;
  }

  async read(snapshot: Snapshot, signal: AbortSignal | undefined): Promise<Inventory> {
    const { revision } = snapshot;
    const pause = pauser(signal);
    const paths = new Set(snapshot.files.map(({ path }) => path));
    const candidates = snapshot.files.filter(({ path }) => !isHelmTemplate(path, paths));
    const oversized = candidates.filter(({ size }) => size > largestFile);
    const refused = [
      ...snapshot.refused,
      ...oversized.map(({ path }) => fileProblem(path, `this file is ${tooLarge}`)),
    ];

    const readable = candidates.filter(({ size }) => size <= largestFile);
    const all = await this.#parse(readable, snapshot, pause);
    const patches = new Set([...all.values()].flatMap(({ parsed }) => parsed.patches));
    const files = readable.flatMap(({ path }) => (patches.has(path) ? [] : (all.get(path)?.parsed ?? [])));

    const entries = files.flatMap((file) => file.entries);
    const obscured = new Set(refused.length > 0 ? kinds : files.flatMap((file) => [...file.obscured]));
    const complaints = [
      ...files.flatMap((file) => file.complaints),
      ...checkAcross(entries, this.#providers, obscured),
    ];
    if (refused.length + complaints.length > 0) {
      return {
        kind: "invalid",
        revision,
        problems: inOrder([...refused, ...(await locate(complaints, snapshot, pause))]),
      };
    }
    const resources = kinds.flatMap((kind) =>
      entries.map(({ resource }) => resource).filter((one) => one.kind === kind),
    );
    this.#lastGood = new Map(resources.map((resource) => [keyOf(resource), resource]));
    const skipped = files.reduce((sum, file) => sum + file.skipped, snapshot.files.length - files.length);
    return { kind: "loaded", revision, resources, skipped };
  }

  async #parse(wanted: readonly SourceFile[], snapshot: Snapshot, pause: Pause): Promise<ParsedFiles> {
    const files = new Map<string, { version: string; parsed: ParsedFile }>();
    for (const { path, version } of wanted) {
      const known = this.#files.get(path);
      if (known?.version === version) files.set(path, known);
    }
    for await (const [{ path, version }, bytes] of snapshot.read(wanted.filter((file) => !files.has(file.path)))) {
      const parsing = parseFile(path, bytes, this.#validator);
      let step = parsing.next();
      for (; !step.done; step = parsing.next()) await pause();
      files.set(path, { version, parsed: this.#keepIdentities(step.value) });
    }
    this.#files = files;
    return files;
  }

  /** An edit to one host of a file leaves the file's other hosts the objects that they were. */
  #keepIdentities(parsed: ParsedFile): ParsedFile {
    if (this.#lastGood.size === 0) return parsed;
    const entries = parsed.entries.map((entry) => {
      const before = this.#lastGood.get(keyOf(entry.resource));
      return before && sameData(before, entry.resource) ? { ...entry, resource: before } : entry;
    });
    return { ...parsed, entries };
  }
}
