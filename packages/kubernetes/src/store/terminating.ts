import { kinds, type Metadata } from "@hostwright/core";
import { contentTypes } from "@hostwright/kube-watch";
import { crdNameOf, crdsPath, namespacePath } from "../paths.ts";
import type { Place } from "./objects.ts";

async function isGoing({ api }: Place, path: string): Promise<boolean> {
  const result = await api.request<{ metadata: Metadata }>({ path, accept: contentTypes.metadataOnly });
  if (result.kind === "ok") return result.body.metadata.deletionTimestamp !== undefined;
  if (result.kind === "refused" && result.reason === "NotFound") return true;
  throw new Error(`cannot tell whether the namespace or the CRDs are being removed: ${result.message}`);
}

async function read(place: Place): Promise<boolean> {
  const paths = [namespacePath(place.namespace), ...kinds.map((kind) => `${crdsPath}/${crdNameOf(kind)}`)];
  return (await Promise.all(paths.map((path) => isGoing(place, path)))).includes(true);
}

/** Every caller gets a reading that began after it asked. A thousand that ask together share one. */
export function terminationCheck(place: Place): () => Promise<boolean> {
  let underWay: Promise<unknown> = Promise.resolve();
  let next: Promise<boolean> | undefined;
  return () => {
    next ??= underWay.then(() => {
      next = undefined;
      const reading = read(place);
      underWay = reading.catch(() => {});
      return reading;
    });
    return next;
  };
}
