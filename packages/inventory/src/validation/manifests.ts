import { type Complaint, complaintOf, type Entry } from "../entry.ts";
import type { LoaderOptions } from "../loader.ts";

/** A cluster would find the fault only once its first server is paid for. Those from secrets cannot be seen here. */
export async function checkManifests(entries: readonly Entry[], options: LoaderOptions): Promise<Complaint[]> {
  const complaints: Complaint[] = [];
  for (const entry of entries) {
    if (!entry.valid || entry.resource.kind !== "HostCluster") continue;
    for (const [index, { inline }] of (entry.resource.spec.kubeadm?.manifests ?? []).entries()) {
      const message = inline && (await options.manifestProblem?.(inline));
      if (message) complaints.push(complaintOf(entry, { path: ["spec", "kubeadm", "manifests", index], message }));
    }
  }
  return complaints;
}
