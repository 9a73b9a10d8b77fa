import type { Store } from "@hostwright/core";
import type { KubeApi } from "@hostwright/kube-watch";
import type { OpenOptions } from "../options.ts";
import { applyRevision } from "./apply.ts";
import { ConfigMaps, withListedConfigMaps } from "./config-maps.ts";
import { EventQueue } from "./events.ts";
import { History } from "./history.ts";
import { HookKeeper } from "./hook-keeper.ts";
import { Mirror } from "./mirror.ts";
import { lacksScale, listResources, toWritten } from "./objects.ts";
import { fieldManagers } from "./ownership.ts";
import { readSource, saveSource } from "./source.ts";
import { terminationCheck } from "./terminating.ts";
import { Writer } from "./writer.ts";

export interface StoreOptions extends OpenOptions {
  /** While anybody subscribes, hooks that were set on a Host with kubectl are kept from Flux's clean-up. It writes. */
  readonly keepHooks?: boolean;
  /** While anybody subscribes, a pool that leaves `replicas` out gets a scale before it has a status. It writes. */
  readonly keepScales?: boolean;
}

/** The store as the custom resources of one namespace. It sends nothing until it is used, and leaves `api` open. */
export function openKubernetesStore(api: KubeApi, options: StoreOptions = {}): Store {
  const { namespace = api.namespace, onProblem, keepHooks, keepScales } = options;
  const place = { api, namespace };
  const mirror = new Mirror(place, onProblem);
  const writer = new Writer(place, mirror);
  const history = new History(place);
  const events = new EventQueue(place, onProblem);
  const keeper = keepHooks ? new HookKeeper(writer, onProblem) : undefined;
  const configMaps = new ConfigMaps(place, onProblem);

  const subscribeAsStored: Store["subscribe"] = (listener) =>
    mirror.subscribe((change) => {
      keeper?.hear(change);
      listener(change);
      if (keepScales && change.kind === "put" && lacksScale(change.resource))
        void writer.fillInReplicas(change.resource, undefined);
    });

  return {
    atomicApply: false,
    list: async () => withListedConfigMaps(place, await listResources(place)),
    subscribe: (listener) => configMaps.subscribe(subscribeAsStored, listener),
    isCurrent: () => mirror.isCurrent() && configMaps.isCurrent(),
    isTerminating: terminationCheck(place),
    saveStatus: (resource, status) => writer.saveStatus(resource, status).then(toWritten),
    setFinalizer: (resource, present) => writer.setFinalizer(resource, present).then(toWritten),
    annotate: (ref, annotations) => writer.patchMetadata(ref, { annotations }, fieldManagers.requests).then(toWritten),
    putMember: (member) =>
      (member.metadata.resourceVersion
        ? writer.replace(member, { "/spec": member.spec, "/metadata/labels": member.metadata.labels ?? {} })
        : writer.createMember(member)
      ).then(toWritten),
    remove: (resource) => writer.remove(resource).then(toWritten),
    apply: (revision, fence) => applyRevision(place, new Writer(place, mirror, fence), mirror, revision),
    readSource: () => readSource(place),
    saveSource: (status) => saveSource(place, status),
    appendHistory: (items, keepFrom) => history.append(items, keepFrom),
    readHistory: (since) => history.read(since),
    readNotified: () => history.readNote("notified"),
    saveNotified: (notified) => history.saveNote("notified", notified),
    readCounts: (provider) => history.readNote(`counts-${provider}`),
    saveCounts: (provider, counts) => history.saveNote(`counts-${provider}`, counts),
    emit: (resource, event) => events.add(resource, event),
    async close(): Promise<void> {
      mirror.stop();
      configMaps.stop();
      await Promise.all([keeper?.close(), events.close()]);
    },
  };
}
