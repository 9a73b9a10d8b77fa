// What Hostwright reads from a Node and how it changes one. Nothing here does I/O.
import {
  group,
  hookPrefix,
  type NodeFacts,
  type NodeSettings,
  removeFirstAnnotation,
  sameData,
  type Taint,
} from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { type Node, type NodePatch, readiness, type Texts } from "./node.ts";

const managedAnnotation = `${group}/managed`;
const cordonAnnotation = `${group}/cordoned`;
const exclusionLabel = "node.kubernetes.io/exclude-from-external-load-balancers";
/** Says that the label came with our cordon. kubeadm, for one, sets it for good. */
const exclusionAnnotation = `${group}/excluded-from-load-balancers`;
const controlPlaneLabels = ["control-plane", "master", "etcd"].map((role) => `node-role.kubernetes.io/${role}`);
const version = 1;

/** The keys that we set. A taint's is `key:effect`. */
interface Owned {
  readonly version: number;
  readonly labels: readonly string[];
  readonly annotations: readonly string[];
  readonly taints: readonly string[];
}

const nothingOwned: Owned = { version, labels: [], annotations: [], taints: [] };

/** Anyone can edit the annotation. What cannot be read is not ours, and so is never removed. */
function ownedOn({ metadata }: Node): Owned {
  const text = metadata.annotations?.[managedAnnotation];
  if (!text) return nothingOwned;
  try {
    const saved: Record<string, unknown> = JSON.parse(text);
    if (saved.version !== version) return { ...nothingOwned, version: Number(saved.version) || version };
    const keys = (list: unknown): string[] => (Array.isArray(list) ? list.map(String) : []);
    return { version, labels: keys(saved.labels), annotations: keys(saved.annotations), taints: keys(saved.taints) };
  } catch {
    return nothingOwned;
  }
}

function taintKey({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}

function pick(texts: Texts | undefined, wanted: (key: string) => boolean): Texts {
  return Object.fromEntries(Object.entries(texts ?? {}).filter(([key]) => wanted(key)));
}

function scaleDownOf({ metadata: { annotations }, spec }: Node): NodeFacts["scaleDown"] {
  const tainted = (wanted: string): boolean => spec?.taints?.some(({ key }) => key === wanted) ?? false;
  if (tainted("ToBeDeletedByClusterAutoscaler") || annotations?.[removeFirstAnnotation] === "true") return "marked";
  if (annotations?.["cluster-autoscaler.kubernetes.io/scale-down-disabled"] === "true") return "disabled";
  return tainted("DeletionCandidateOfClusterAutoscaler") ? "candidate" : undefined;
}

export function factsOf(node: Node): NodeFacts {
  const { name, uid, labels, annotations } = node.metadata;
  const owned = ownedOn(node);
  const condition = readiness(node);
  const ready = condition?.status === "True";
  // Also when a person has lifted it: `uncordon` then clears the mark, so that their next cordon is theirs.
  const cordonedByUs = annotations?.[cordonAnnotation] !== undefined;
  return {
    name,
    uid,
    providerID: node.spec?.providerID,
    ready,
    message: ready ? undefined : condition?.message,
    cordonedByUs,
    cordonedByOthers: node.spec?.unschedulable === true && !cordonedByUs,
    bootID: node.status?.nodeInfo?.bootID || undefined,
    version: node.status?.nodeInfo?.kubeletVersion || undefined,
    machineID: node.status?.nodeInfo?.machineID || undefined,
    controlPlane: controlPlaneLabels.some((key) => labels?.[key] !== undefined),
    scaleDown: scaleDownOf(node),
    managed: {
      labels: pick(labels, (key) => owned.labels.includes(key)),
      annotations: pick(annotations, (key) => owned.annotations.includes(key)),
      taints: (node.spec?.taints ?? [])
        .filter((taint) => owned.taints.includes(taintKey(taint)))
        .toSorted((a, b) => (taintKey(a) < taintKey(b) ? -1 : 1))
        .map(({ key, value, effect }) => (value ? { key, value, effect } : { key, effect })),
    },
    hooks: pick(annotations, (key) => key.startsWith(hookPrefix)),
  };
}

function changes(present: Texts = {}, owned: readonly string[], wanted: Texts): Record<string, string | null> {
  const dropped = owned.filter((key) => Object.hasOwn(present, key) && !Object.hasOwn(wanted, key));
  const set = pick(wanted, (key) => present[key] !== wanted[key]);
  return { ...Object.fromEntries(dropped.map((key) => [key, null])), ...set };
}

/** A taint that stays keeps its place and its `timeAdded`, from which tolerations count. */
function mergeTaints(present: readonly Taint[], owned: readonly string[], wanted: readonly Taint[]): Taint[] {
  const kept = present.filter((taint) => {
    const twin = wanted.find((other) => taintKey(other) === taintKey(taint));
    return twin ? (twin.value ?? "") === (taint.value ?? "") : !owned.includes(taintKey(taint));
  });
  const keptKeys = kept.map(taintKey);
  return [...kept, ...wanted.filter((taint) => !keptKeys.includes(taintKey(taint)))];
}

function recordOf({ labels, annotations, taints }: NodeSettings): Texts {
  const owned: Owned = {
    version,
    labels: Object.keys(labels).sort(),
    annotations: Object.keys(annotations).sort(),
    taints: taints.map(taintKey).sort(),
  };
  return sameData(owned, nothingOwned) ? {} : { [managedAnnotation]: JSON.stringify(owned) };
}

function objection(owned: Owned, { annotations, taints }: NodeSettings): string | undefined {
  const reserved = [managedAnnotation, cordonAnnotation, exclusionAnnotation].find((key) =>
    Object.hasOwn(annotations, key),
  );
  if (reserved) return `the annotation ${reserved} is Hostwright's own`;
  const repeated = taints.map(taintKey).find((key, index, keys) => keys.indexOf(key) !== index);
  if (repeated) return `the taint ${repeated} is listed twice`;
  if (owned.version > version) return `a newer Hostwright wrote its annotation ${managedAnnotation}`;
  return undefined;
}

/** No patch when the Node is as wanted. */
export function settingsPatch(node: Node, providerID: string, settings: NodeSettings): Result<NodePatch | undefined> {
  const { metadata, spec = {} } = node;
  const owned = ownedOn(node);
  const problem = objection(owned, settings);
  if (problem) return fail(fault("InvalidSpec", `configure Node ${metadata.name}`, problem));
  const labels = changes(metadata.labels, owned.labels, settings.labels);
  const annotations = changes(metadata.annotations, [...owned.annotations, managedAnnotation], {
    ...settings.annotations,
    ...recordOf(settings),
  });
  const taints = mergeTaints(spec.taints ?? [], owned.taints, settings.taints);
  const specChanges = {
    ...(!spec.providerID && providerID !== "" && { providerID }),
    ...(!sameData(taints, spec.taints ?? []) && { taints }),
  };
  const unchanged = [labels, annotations, specChanges].every((part) => Object.keys(part).length === 0);
  return ok(unchanged ? undefined : { metadata: { labels, annotations }, spec: specChanges });
}

/** A cordon that is already there stays its owner's. Ours also takes the Node out of load balancers. */
export function cordonPatch({ metadata, spec }: Node): NodePatch | undefined {
  const excluded = metadata.labels?.[exclusionLabel] !== undefined;
  if (spec?.unschedulable && (excluded || metadata.annotations?.[cordonAnnotation] === undefined)) return undefined;
  const annotations = { [cordonAnnotation]: "true", ...(!excluded && { [exclusionAnnotation]: "true" }) };
  return {
    metadata: { annotations, labels: excluded ? {} : { [exclusionLabel]: "true" } },
    spec: { unschedulable: true },
  };
}

export function uncordonPatch(node: Node): NodePatch | undefined {
  const { annotations = {} } = node.metadata;
  if (annotations[cordonAnnotation] === undefined) return undefined;
  // The inventory may have asked for the label meanwhile.
  const lapses = annotations[exclusionAnnotation] !== undefined && !ownedOn(node).labels.includes(exclusionLabel);
  return {
    metadata: {
      annotations: { [cordonAnnotation]: null, [exclusionAnnotation]: null },
      labels: lapses ? { [exclusionLabel]: null } : {},
    },
    spec: { unschedulable: false },
  };
}
