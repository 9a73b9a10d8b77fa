import {
  type Host,
  type HostPlacementGroup,
  hasFinalizer,
  hookPrefix,
  keyOf,
  poolLabel,
  type Resource,
  requestPrefix,
  type Store,
  sourceAnnotation,
  type Written,
} from "@hostwright/core";
import { type Origin, restate } from "./restate.ts";

const writesAtOnce = 256;

async function writeAll<R extends Resource>(
  resources: readonly R[],
  write: (resource: R) => Promise<Written>,
): Promise<void> {
  for (let start = 0; start < resources.length; start += writesAtOnce) {
    const batch = resources.slice(start, start + writesAtOnce);
    const results = await Promise.all(batch.map(async (resource) => ({ resource, written: await write(resource) })));
    for (const { resource, written } of results) {
      if (written.kind === "saved") continue;
      throw new Error(
        `cannot write ${keyOf(resource)}: ${written.kind === "failed" ? written.message : "somebody else changed it"}`,
      );
    }
  }
}

/** What a cloud pool made. */
function isMember(resource: Resource): resource is Host | HostPlacementGroup {
  return (
    (resource.kind === "Host" || resource.kind === "HostPlacementGroup") &&
    resource.metadata.labels?.[poolLabel] !== undefined
  );
}

/** As opposed to one that Flux, Argo CD or kubectl applied. */
function isManagersOwn(resource: Resource): boolean {
  return isMember(resource) || resource.metadata.annotations?.[sourceAnnotation] !== undefined;
}

/** Whether a manager has been at work on this object. */
export function isState(resource: Resource): boolean {
  return resource.status !== undefined || isManagersOwn(resource);
}

/** Requests and holds are set beside the inventory, so the next revision must not take them away. */
function annotationsOf({ metadata }: Resource, beside: boolean): Record<string, string> {
  const isBeside = (key: string): boolean => key.startsWith(requestPrefix) || key.startsWith(hookPrefix);
  return Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(([key]) => isBeside(key) === beside));
}

function manifestOf<R extends Resource>(resource: R): R {
  const { apiVersion, kind, metadata, spec } = resource;
  const annotations = {
    ...(!isMember(resource) && { [sourceAnnotation]: "(moved)" }),
    ...annotationsOf(resource, false),
  };
  return { apiVersion, kind, metadata: { name: metadata.name, labels: metadata.labels, annotations }, spec } as R;
}

/** Without its finalizer, an object can be removed and its server stays. */
export async function dropFinalizers(
  store: Store,
  chosen: (resource: Resource) => boolean = () => true,
): Promise<void> {
  await writeAll((await store.list()).filter(chosen).filter(hasFinalizer), (resource) =>
    store.setFinalizer(resource, false),
  );
}

/** Removes what an earlier attempt copied, which the old store may have left behind since. */
async function clear(target: Store): Promise<Set<string>> {
  await dropFinalizers(target, isManagersOwn);
  const present = await target.list();
  await writeAll(present.filter(isManagersOwn), (resource) => target.remove(resource));
  return new Set(present.filter((resource) => !isManagersOwn(resource)).map(keyOf));
}

/**
 * Makes `target`, on which no manager may be acting, hold these objects. One that another tool has applied there
 * keeps its spec and its owner, and gets the rest. Gives the number of objects.
 */
export async function copyState(resources: readonly Resource[], target: Store, origin: Origin): Promise<number> {
  // Without our finalizer, an object that is being removed has been let go.
  const moving = resources.filter((resource) => !resource.metadata.deletionTimestamp || hasFinalizer(resource));
  const olds = new Map(moving.map((resource) => [keyOf(resource), resource]));
  const applied = await clear(target);
  const fresh = moving.filter((resource) => !applied.has(keyOf(resource))).map(manifestOf);
  const { problems } = await target.apply(fresh.filter((resource) => !isMember(resource)));
  if (problems.length > 0) throw new Error(problems.join("\n"));
  await writeAll(fresh.filter(isMember), (member) => target.putMember(member));
  const annotated = moving.filter((old) => Object.keys(annotationsOf(old, true)).length > 0);
  await writeAll(annotated, (old) => target.annotate(old, annotationsOf(old, true)));

  const copiesOf = async (chosen: (old: Resource) => unknown): Promise<Resource[]> =>
    (await target.list()).filter((copy) => olds.has(keyOf(copy)) && chosen(olds.get(keyOf(copy)) as Resource));
  await writeAll(await copiesOf(hasFinalizer), (copy) => target.setFinalizer(copy, true));
  await writeAll(await copiesOf((old) => old.metadata.deletionTimestamp && !applied.has(keyOf(old))), (copy) =>
    target.remove(copy),
  );
  // Last, since a removal counts as a new generation.
  await writeAll(await copiesOf((old) => old.status), (copy) =>
    target.saveStatus(copy, restate(olds.get(keyOf(copy)) as Resource, copy, origin) as never),
  );
  return moving.length;
}
