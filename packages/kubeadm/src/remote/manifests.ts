import { setTimeout as sleep } from "node:timers/promises";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { contentTypes, hasStatus, type KubeApi } from "@hostwright/kube-watch";
import { failed } from "./kube.ts";
import { type ManifestObject, manifestObjects } from "./manifest-objects.ts";

interface Served {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

/** How long the kind of a new CustomResourceDefinition may take to be served. */
const establishingMs = 5000;

function rootOf({ apiVersion }: ManifestObject): string {
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}`;
}

function operationOn({ kind, metadata }: ManifestObject): string {
  return `apply ${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join("/")}`;
}

async function discover(api: KubeApi, object: ManifestObject, until: number): Promise<Result<Served>> {
  const listed = await api.request<{ resources?: readonly Served[] }>({ path: rootOf(object) });
  if (listed.kind !== "ok" && !hasStatus(listed, 404)) return failed(operationOn(object), listed);
  const resources = (listed.kind === "ok" && listed.body.resources) || [];
  const served = resources.find(({ kind, name }) => kind === object.kind && !name.includes("/"));
  if (served) return ok(served);
  if (performance.now() < until) return sleep(200).then(() => discover(api, object, until));
  const message = `the cluster has no such kind in ${object.apiVersion}; its definition has to come before it`;
  return fail(fault("InvalidSpec", operationOn(object), message));
}

async function apply(
  api: KubeApi,
  object: ManifestObject,
  { name, namespaced }: Served,
  isSecret: boolean,
): Promise<Result<void>> {
  const scope = namespaced ? `/namespaces/${encodeURIComponent(object.metadata.namespace || "default")}` : "";
  const result = await api.request({
    method: "PATCH",
    path: `${rootOf(object)}${scope}/${name}/${encodeURIComponent(object.metadata.name)}`,
    query: { fieldManager: "hostwright", force: true, fieldValidation: "Strict" },
    contentType: contentTypes.apply,
    body: object,
  });
  if (result.kind === "ok") return ok(undefined);
  // A refusal may quote the value that is wrong.
  const mayQuote = (isSecret || object.kind === "Secret") && hasStatus(result, 400, 422, 500);
  const message = mayQuote ? "it was refused; `kubectl apply --server-side` will say why" : result.message;
  return failed(operationOn(object), { ...result, message });
}

/** Server-side apply. A file that cannot be read stops all of them before the first request. */
export async function applyManifests(
  api: KubeApi,
  files: readonly string[],
  areSecret: readonly boolean[] = [],
): Promise<Result<void>> {
  const objects = manifestObjects(files);
  if (!objects.ok) return objects;
  const known = new Map<string, Result<Served>>();
  let until = 0;
  for (const { object, file } of objects.value) {
    const type = `${object.apiVersion} ${object.kind}`;
    const served = known.get(type) ?? (await discover(api, object, until));
    known.set(type, served);
    const applied = served.ok ? await apply(api, object, served.value, areSecret[file] === true) : served;
    if (!applied.ok) return applied;
    if (object.kind === "CustomResourceDefinition") until = performance.now() + establishingMs;
  }
  return ok(undefined);
}
