import {
  type ConfigMap,
  configMapsNamedBy,
  keyOf,
  type Resource,
  type StoreChange,
  withConfigMaps,
} from "@hostwright/core";
import { type KubeObject, listEach, type Watch, watchCollection } from "@hostwright/kube-watch";
import { Listeners } from "../listeners.ts";
import type { OpenOptions } from "../options.ts";
import { namespacePath } from "../paths.ts";
import type { Place } from "./objects.ts";

type ConfigMapObject = KubeObject & ConfigMap;
type Listener = (change: StoreChange) => void;

function pathOf({ namespace }: Place): string {
  return `${namespacePath(namespace)}/configmaps`;
}

function refers(resource: Resource): boolean {
  return configMapsNamedBy(resource).length > 0;
}

/** The objects with their ConfigMaps' content put in. If those cannot be listed, the references stay. */
export async function withListedConfigMaps(place: Place, resources: Resource[]): Promise<Resource[]> {
  if (!resources.some(refers)) return resources;
  const found = new Map<string, ConfigMap>();
  await listEach<ConfigMapObject>(place.api, { path: pathOf(place) }, (one) => found.set(one.metadata.name, one));
  return resources.map((resource) => withConfigMaps(resource, (name) => found.get(name)).resource);
}

/** The ConfigMaps of the namespace. Flux and Argo CD apply references to them, which the loader would have followed. */
export class ConfigMaps {
  readonly #place: Place;
  readonly #onProblem: OpenOptions["onProblem"];
  readonly #listeners = new Listeners<string>();
  /** The objects that name one, as the server has them. */
  readonly #referrers = new Map<string, Resource>();
  #watch: Watch<ConfigMapObject> | undefined;
  #wasListed = false;

  constructor(place: Place, onProblem: OpenOptions["onProblem"]) {
    this.#place = place;
    this.#onProblem = onProblem;
  }

  /** Stale content could roll a pool back. Where none was ever read, only the objects that need it stand still. */
  isCurrent(): boolean {
    return this.#referrers.size === 0 || !this.#wasListed || (this.#watch?.isCurrent() ?? false);
  }

  /** Passes changes on with the content put in, and tells of an object again when its ConfigMap changes. */
  async subscribe(source: (listener: Listener) => Promise<() => void>, listener: Listener): Promise<() => void> {
    this.#watch ??= this.#start();
    await this.#watch.started;
    const tell = ({ kind, resource }: StoreChange): void => {
      if (kind === "put" && refers(resource)) this.#referrers.set(keyOf(resource), resource);
      else this.#referrers.delete(keyOf(resource));
      const find = (name: string): ConfigMap | undefined => this.#watch?.get(name, this.#place.namespace);
      listener({ kind, resource: withConfigMaps(resource, find).resource });
    };
    const stopSource = await source(tell);
    const stopOwn = this.#listeners.add((name) => {
      for (const resource of [...this.#referrers.values()])
        if (configMapsNamedBy(resource).includes(name)) tell({ kind: "put", resource });
    });
    return () => {
      stopSource();
      stopOwn();
    };
  }

  stop(): void {
    this.#watch?.stop();
    this.#watch = undefined;
  }

  #start(): Watch<ConfigMapObject> {
    const tell = ({ metadata }: KubeObject): void => this.#listeners.tell(metadata.name);
    return watchCollection<ConfigMapObject>(this.#place.api, {
      path: pathOf(this.#place),
      shrink: ({ metadata: { name, namespace, uid, resourceVersion }, data, binaryData }) => ({
        metadata: { name, namespace, uid, resourceVersion },
        data,
        binaryData,
      }),
      onPut: tell,
      onRemove: tell,
      onCurrent: (current) => {
        this.#wasListed ||= current;
      },
      // A fleet that names no ConfigMap needs no right to read them.
      onProblem: ({ message }) => this.#referrers.size > 0 && this.#onProblem?.(`cannot watch ConfigMaps: ${message}`),
    });
  }
}
