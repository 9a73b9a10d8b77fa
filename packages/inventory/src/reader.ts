import { keyOf, kinds, type Providers, type Resource, sameData } from "@hostwright/core";
import { inlineConfigMaps } from "./config-maps.ts";
import type { Entry, ParsedFile } from "./entry.ts";
import type { Overlays } from "./kustomize/overlays.ts";
import type { Kustomizations } from "./kustomize/survey.ts";
import { largestFile, tooLarge } from "./limits.ts";
import type { Inventory, LoaderOptions, OverlayList } from "./loader.ts";
import { inOrder, locate } from "./locate.ts";
import { parseFile } from "./parse-file.ts";
import { type Pause, pauser } from "./pause.ts";
import { fileProblem, type InventoryProblem } from "./problem.ts";
import { checkPlainSecrets, collectEncrypted } from "./secrets/collect.ts";
import type { FoundSecret } from "./secrets/found.ts";
import type { Snapshot, Source, SourceFile } from "./sources/source.ts";
import { checkAcross } from "./validation/across.ts";
import { checkManifests } from "./validation/manifests.ts";
import { Validator } from "./validation/validator.ts";

type ParsedFiles = ReadonlyMap<string, { readonly version: string; readonly parsed: ParsedFile }>;

/** One reading of a snapshot. */
interface Reading {
  readonly snapshot: Snapshot;
  /** The files that may hold objects. */
  readonly own: readonly SourceFile[];
  readonly refused: readonly InventoryProblem[];
  readonly pause: Pause;
  readonly signal: AbortSignal | undefined;
}

interface Contents {
  readonly built: boolean;
  readonly files: readonly ParsedFile[];
  readonly writtenSecrets: readonly FoundSecret[];
  readonly blankFiles: readonly string[];
}

/** Helm's templates are not YAML until Helm has filled them in. */
function isHelmTemplate(file: string, allFiles: ReadonlySet<string>): boolean {
  return [...file.matchAll(/(?<=^|\/)templates\//g)].some(({ index }) =>
    allFiles.has(`${file.slice(0, index)}Chart.yaml`),
  );
}

function readingOf(snapshot: Snapshot, signal: AbortSignal | undefined): Reading {
  const paths = new Set(snapshot.files.map(({ path }) => path));
  const candidates = snapshot.files.filter(({ path }) => !isHelmTemplate(path, paths));
  const oversized = candidates.filter(({ size }) => size > largestFile);
  const refused = [...snapshot.refused, ...oversized.map(({ path }) => fileProblem(path, `this file is ${tooLarge}`))];
  const own = candidates.filter(({ size }) => size <= largestFile);
  return { snapshot, own, refused, pause: pauser(signal), signal };
}

function hasOurs(file: ParsedFile | undefined): boolean {
  return file !== undefined && file.entries.length + file.obscured.size > 0;
}

/** Turns snapshots into inventories, doing again only the work that a change calls for. */
export class Reader {
  readonly #providers: Providers;
  readonly #validator: Validator;
  readonly #options: LoaderOptions;
  #files: ParsedFiles = new Map();
  #lastGood: ReadonlyMap<string, Resource> = new Map();

  static async create(providers: Providers, options: LoaderOptions): Promise<Reader> {
    return new Reader(providers, await Validator.create(providers), options);
  }

  private constructor(providers: Providers, validator: Validator, options: LoaderOptions) {
    this.#providers = providers;
    this.#validator = validator;
    this.#options = options;
  }

  async read(source: Source, snapshot: Snapshot, signal: AbortSignal | undefined): Promise<Inventory> {
    const { revision } = snapshot;
    const reading = readingOf(snapshot, signal);
    const { refused, own, pause } = reading;
    const { built, files, writtenSecrets, blankFiles } =
      (await this.#readBuilt(reading, source)) ?? (await this.#readRaw(reading));

    const inlined = inlineConfigMaps(
      files.flatMap((file) => file.entries),
      files.flatMap((file) => file.configMaps),
    );
    const entries = inlined.entries.map((entry) => (entry.asWritten ? this.#keepIdentity(entry) : entry));
    const obscured = new Set(refused.length > 0 ? kinds : files.flatMap((file) => [...file.obscured]));
    const resources = kinds.flatMap((kind) =>
      entries.filter(({ resource, valid }) => valid && resource.kind === kind).map(({ resource }) => resource),
    );
    const final = files.flatMap((file) => file.secrets);
    const secrets = { final, written: writtenSecrets, resources, providers: this.#providers, snapshot };
    const { encrypted, complaints: ofEncrypted } = await collectEncrypted(secrets);
    const complaints = [
      ...files.flatMap((file) => file.complaints),
      ...inlined.complaints,
      ...checkAcross(entries, this.#providers, obscured),
      ...(this.#options.past ? [] : [...(await checkPlainSecrets(secrets)), ...ofEncrypted]),
      ...(this.#options.past ? [] : await checkManifests(entries, this.#options)),
    ];
    if (refused.length + complaints.length > 0) {
      const problems = inOrder([...refused, ...(await locate(complaints, snapshot, pause))]);
      return { kind: "invalid", revision, problems };
    }
    this.#lastGood = new Map(resources.map((resource) => [keyOf(resource), resource]));
    const skipped = files.reduce((sum, file) => sum + file.skipped, snapshot.files.length - own.length - inlined.used);
    return { kind: "loaded", revision, commit: snapshot.commit, resources, skipped, built, encrypted, blankFiles };
  }

  /** The folders that are each an inventory. It rejects if an object would be in none of them. */
  async overlays(snapshot: Snapshot): Promise<OverlayList> {
    const reading = readingOf(snapshot, undefined);
    const overlays = snapshot.kustomizations && (await this.#findOverlays(reading, snapshot.kustomizations));
    if (!overlays?.folders.length) return { folders: ["."], layers: [] };
    const stray = reading.own.find(({ path }) => !overlays.covers(path) && hasOurs(this.#files.get(path)?.parsed));
    if (stray) throw new Error(`${stray.path} is in no overlay; give its folder a kustomization.yaml that lists it`);
    return { folders: overlays.folders, layers: overlays.layers };
  }

  async #readBuilt(reading: Reading, { env = process.env }: Source): Promise<Contents | undefined> {
    const { kustomizations, read } = reading.snapshot;
    const top = kustomizations?.all.find(({ folder }) => folder === kustomizations.start);
    if (!kustomizations || !top) return undefined;
    const { build } = await import("./kustomize/build.ts");
    const { output, ...rest } = await build({ ...reading, top, kustomizations, read, env, validator: this.#validator });
    return { built: true, files: [this.#keepIdentities(output)], ...rest };
  }

  async #readRaw(reading: Reading): Promise<Contents> {
    const { snapshot, own } = reading;
    if (snapshot.kustomizations) {
      const { folders, layers } = await this.#findOverlays(reading, snapshot.kustomizations);
      const names = [...new Set([...folders, ...layers])].sort().join(", ");
      if (folders.length > 0)
        throw new Error(`it holds Kustomize overlays, and none was chosen; give --path one of: ${names}`);
    } else await this.#parse(own, reading);
    const files = own.flatMap(({ path }) => this.#files.get(path)?.parsed ?? []);
    const blankFiles = own.map(({ path }) => path).filter((path) => this.#files.get(path)?.parsed.blank);
    return { built: false, files, writtenSecrets: files.flatMap((file) => file.secrets), blankFiles };
  }

  async #findOverlays(reading: Reading, kustomizations: Kustomizations): Promise<Overlays> {
    const { overlaysOf } = await import("./kustomize/overlays.ts");
    const ownPaths = new Set(reading.own.map(({ path }) => path));
    await this.#parse([...reading.own, ...kustomizations.files.filter(({ path }) => !ownPaths.has(path))], reading);
    return overlaysOf(kustomizations, (path) => hasOurs(this.#files.get(path)?.parsed));
  }

  async #parse(wanted: readonly SourceFile[], { snapshot, pause }: Reading): Promise<void> {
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
  }

  /** An edit to one host of a file leaves the file's other hosts the objects that they were. */
  #keepIdentities(parsed: ParsedFile): ParsedFile {
    if (this.#lastGood.size === 0) return parsed;
    return { ...parsed, entries: parsed.entries.map((entry) => this.#keepIdentity(entry)) };
  }

  #keepIdentity(entry: Entry): Entry {
    const before = this.#lastGood.get(keyOf(entry.resource));
    return before && sameData(before, entry.resource) ? { ...entry, resource: before } : entry;
  }
}
