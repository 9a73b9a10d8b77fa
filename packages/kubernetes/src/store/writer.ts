import { apiVersion, type Fence, finalizer, type Host, type HostPool, type Ref, type Resource } from "@hostwright/core";
import { contentTypes, type KubeRequest, type KubeResult } from "@hostwright/kube-watch";
import { collectionPath } from "../paths.ts";
import type { Mirror } from "./mirror.ts";
import { objectPath, type Place, toResource } from "./objects.ts";
import { fieldManagers } from "./ownership.ts";

export type Sent = Promise<KubeResult<Resource>>;

/** Each method is one request, whose answer goes to the mirror before it is returned. */
export class Writer {
  readonly #place: Place;
  readonly #mirror: Mirror;
  readonly #fence: Fence | undefined;

  constructor(place: Place, mirror: Mirror, fence?: Fence) {
    this.#place = place;
    this.#mirror = mirror;
    this.#fence = fence;
  }

  /** A patch, since a PUT without the spec makes the server forget who applied the spec. */
  async saveStatus(resource: Resource, status: Resource["status"]): Sent {
    const saved = await this.replace(resource, { "/status": status }, "/status");
    if (saved.kind === "ok" && saved.body.kind === "HostPool")
      await this.fillInReplicas(toResource(saved.body) as HostPool, saved.body.spec.replicas);
    return saved;
  }

  /**
   * The scale subresource answers 500 while `replicas` is missing, and a default in the CRD would shrink a pool that
   * is adopted. So the pool's size is put there under a field manager of its own, and is read back as left out.
   * A size that is not known yet is 0, at which a HorizontalPodAutoscaler stands still.
   * @param shown What the field holds now.
   */
  async fillInReplicas(pool: HostPool, shown: number | undefined): Promise<void> {
    const replicas = pool.status?.assumedReplicas ?? shown ?? 0;
    if (replicas === shown || pool.spec.replicas !== undefined) return;
    const { name, uid, resourceVersion } = pool.metadata;
    const body = { apiVersion, kind: pool.kind, metadata: { name, uid, resourceVersion }, spec: { replicas } };
    const query = { fieldManager: fieldManagers.scale, force: pool.spec.autoscaling !== undefined };
    // If this fails, the next change or status brings another try.
    await this.#send(pool, { method: "PATCH", contentType: contentTypes.apply, query, body });
  }

  setFinalizer(resource: Resource, present: boolean): Sent {
    const others = resource.metadata.finalizers?.filter((name) => name !== finalizer) ?? [];
    const finalizers = present ? [...others, finalizer] : others;
    return this.patchMetadata(resource, { resourceVersion: resource.metadata.resourceVersion, finalizers });
  }

  patchMetadata(ref: Ref, metadata: object, fieldManager: string = fieldManagers.engine): Sent {
    return this.#send(ref, { method: "PATCH", query: { fieldManager }, body: { metadata } });
  }

  createMember(member: Resource): Sent {
    const { name, labels, annotations, finalizers } = member.metadata;
    const body = {
      apiVersion,
      kind: member.kind,
      metadata: { name, labels, annotations, finalizers },
      spec: member.spec,
    };
    return this.#send(member, { method: "POST", path: collectionPath(this.#place.namespace, member.kind), body });
  }

  /** Compare-and-swap. Each value takes the place of what is at its JSON pointer. */
  replace(resource: Resource, values: Readonly<Record<string, unknown>>, subresource = ""): Sent {
    const all = { "/metadata/resourceVersion": resource.metadata.resourceVersion, ...values };
    const body = Object.entries(all).map(([path, value]) => ({ op: "add", path, value }));
    const path = objectPath(this.#place, resource) + subresource;
    return this.#send(resource, { method: "PATCH", path, contentType: contentTypes.jsonPatch, body });
  }

  apply(manifest: Resource): Sent {
    return this.#send(manifest, applying(manifest));
  }

  /** Compare-and-swap. It changes no value, and gives up the annotations that an earlier call named and this lacks. */
  coOwnAnnotations(host: Host, keys: readonly string[]): Sent {
    const { name, uid, resourceVersion } = host.metadata;
    const annotations = Object.fromEntries(keys.map((key) => [key, host.metadata.annotations?.[key]]));
    const body = { apiVersion, kind: host.kind, metadata: { name, uid, resourceVersion, annotations } };
    const query = { fieldManager: fieldManagers.hooks };
    return this.#send(host, { method: "PATCH", contentType: contentTypes.apply, query, body });
  }

  rehearse(manifest: Resource): Promise<KubeResult<unknown>> {
    return this.#place.api.request({ ...applying(manifest, "All"), path: objectPath(this.#place, manifest) });
  }

  async remove(resource: Resource): Promise<KubeResult<unknown>> {
    const body = { preconditions: { uid: resource.metadata.uid } };
    const path = objectPath(this.#place, resource);
    const result = await this.#place.api.request<Resource | { kind: "Status" }>({
      method: "DELETE",
      path,
      body,
      fence: this.#fence,
    });
    if (result.kind !== "ok") return result;
    if (result.body.kind !== "Status" && result.body.metadata.finalizers?.length) this.#mirror.wrote(result.body);
    else this.#mirror.wroteRemoval(resource);
    return result;
  }

  async #send(ref: Ref, request: Partial<KubeRequest>): Sent {
    const result = await this.#place.api.request<Resource>({
      path: objectPath(this.#place, ref),
      fence: this.#fence,
      ...request,
      query: { fieldManager: fieldManagers.engine, fieldValidation: "Strict", ...request.query },
    });
    if (result.kind !== "ok") return result;
    const { deletionTimestamp, finalizers } = result.body.metadata;
    if (deletionTimestamp && !finalizers?.length) this.#mirror.wroteRemoval(result.body);
    else this.#mirror.wrote(result.body);
    return result;
  }
}

function applying(body: Resource, dryRun?: "All"): Partial<KubeRequest> {
  const query = { fieldManager: fieldManagers.inventory, force: true, dryRun };
  return { method: "PATCH", contentType: contentTypes.apply, query, body };
}
