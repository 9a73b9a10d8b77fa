import {
  digest,
  group,
  type Hold,
  type HostEvent,
  type HostSpec,
  historyItem,
  holdEvent,
  keyOf,
  type Resource,
  requestEvent,
  requestPrefix,
  type Store,
  sameData,
  sourceAnnotation,
} from "@hostwright/core";

const holdAnnotation = `${group}/held-build`;
const mostNamed = 10;

/** The hold on a source's first build. It is kept on a HostProvider, where `approve` and `status` look. */
export function buildHoldOf({ metadata }: Resource): Hold | undefined {
  const text = metadata.annotations?.[holdAnnotation];
  return text === undefined ? undefined : JSON.parse(text);
}

function onlyDrifts({ state = "Provisioned", updatePolicy }: HostSpec): boolean {
  return state === "Provisioned" && updatePolicy !== "Replace";
}

/** True only where it is plain that no server is lost. */
function isHarmless(before: Resource, after: Resource | undefined): boolean {
  if (!after) return !("deletionPolicy" in before.spec) || before.spec.deletionPolicy !== "Delete";
  if (before.kind === "Host" && after.kind === "Host") {
    const same =
      sameData(before.spec, after.spec) && sameData(before.metadata.labels ?? {}, after.metadata.labels ?? {});
    return same || (onlyDrifts(before.spec) && onlyDrifts(after.spec));
  }
  if (before.kind === "HostPool" && after.kind === "HostPool") {
    const grows = (after.spec.replicas ?? Number.NaN) > (before.spec.replicas ?? Number.NaN);
    return sameData(before.spec, grows ? { ...after.spec, replicas: before.spec.replicas } : after.spec);
  }
  return sameData(before.spec, after.spec);
}

/** Undefined if the build can destroy nothing that the files, read raw, have made. */
export function holdOnFirstBuild(stored: readonly Resource[], built: readonly Resource[]): Hold | undefined {
  const next = new Map(built.map((resource) => [keyOf(resource), resource]));
  for (const resource of built) {
    const former = "previousName" in resource.spec ? resource.spec.previousName : undefined;
    if (typeof former === "string") next.set(keyOf({ ...resource, metadata: { name: former } }), resource);
  }
  const risky = stored
    .filter(({ metadata }) => metadata.annotations?.[sourceAnnotation] !== undefined && !metadata.deletionTimestamp)
    .filter((resource) => !isHarmless(resource, next.get(keyOf(resource))))
    .map(keyOf)
    .sort();
  if (risky.length === 0) return undefined;
  const more = risky.length > mostNamed ? ` and ${risky.length - mostNamed} more` : "";
  return {
    id: digest(
      "first build",
      risky.map((key) => [key, next.get(key)?.spec, next.get(key)?.metadata.labels]),
    ),
    reason: "FirstBuild",
    message: `Until now this source was read without its kustomization. Building it changes or removes ${risky.slice(0, mostNamed).join(", ")}${more}, which may destroy servers. See \`hostwright plan\`, then run \`hostwright approve\`.`,
  };
}

/** Keeps a source's first build out of the store until a person has approved what it may destroy. */
export class FirstBuild {
  readonly #store: Store;
  readonly #now: () => number;
  /** The requests, by the id of the hold that each approves. */
  readonly #approved = new Map<string, string>();
  #unsubscribe: (() => void) | undefined;

  constructor(store: Store, now: () => number = Date.now) {
    this.#store = store;
    this.#now = now;
  }

  /** Gives the reason if the build has to wait. */
  async hold(stored: readonly Resource[], built: readonly Resource[]): Promise<string | undefined> {
    const hold = holdOnFirstBuild(stored, built);
    if (!hold) return undefined;
    // A running engine removes a request at once, so it is noted as it passes.
    this.#unsubscribe ??= await this.#store.subscribe(({ resource }) => {
      const request = resource.metadata.annotations?.[`${requestPrefix}approve`] ?? "";
      const [id] = request.split(":");
      if (id) this.#approved.set(id, request);
    });
    const providers = stored.filter(({ kind }) => kind === "HostProvider");
    const bearer = providers.find(buildHoldOf) ?? providers[0];
    if (!bearer) return hold.message;
    const approval = this.#approved.get(hold.id);
    if (approval && (await this.#record(bearer, requestEvent("approve", approval, undefined, hold)))) return undefined;
    if (buildHoldOf(bearer)?.id !== hold.id && (await this.#record(bearer, holdEvent(hold, undefined))))
      await this.#store.annotate(bearer, { [holdAnnotation]: JSON.stringify(hold) });
    return hold.message;
  }

  async #record(bearer: Resource, { happening }: HostEvent): Promise<boolean> {
    const items = happening ? [historyItem(bearer, undefined, happening, this.#now())] : [];
    return (await this.#store.appendHistory(items, 0)).kind === "saved";
  }

  /** For when a revision goes into force, built or not. */
  async end(stored: readonly Resource[]): Promise<void> {
    this.#unsubscribe?.();
    this.#unsubscribe = undefined;
    this.#approved.clear();
    for (const bearer of stored.filter(buildHoldOf)) await this.#store.annotate(bearer, { [holdAnnotation]: null });
  }
}
