import { apiVersion } from "@hostwright/core";

export function host(name, spec = {}) {
  return { apiVersion, kind: "Host", metadata: { name }, spec: { provider: "cloud", ...spec } };
}

/** Adds one to the count in each Host's status, by compare-and-swap. */
export async function increment(store) {
  const hosts = await store.list();
  const next = ({ status }) => ({ observedGeneration: (status?.observedGeneration ?? 0) + 1 });
  const results = await Promise.all(hosts.map((found) => store.saveStatus(found, next(found))));
  return results.every(({ kind }) => kind === "saved") ? next(hosts[0]).observedGeneration : undefined;
}
