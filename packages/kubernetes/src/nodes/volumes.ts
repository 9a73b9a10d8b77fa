import { ok, type Result } from "@hostwright/errors";
import { type KubeApi, listEach } from "@hostwright/kube-watch";
import { namespacePath } from "../paths.ts";
import { failed, isMissing } from "./failure.ts";
import type { Node } from "./node.ts";
import type { Pod } from "./pods.ts";

interface Attachment {
  readonly metadata: { readonly name: string };
  readonly spec: { readonly nodeName: string; readonly source: { readonly persistentVolumeName?: string } };
}

interface Claim {
  readonly spec: { readonly volumeName?: string };
}

interface Volume {
  readonly spec: { readonly csi?: { readonly driver: string; readonly volumeHandle: string } };
}

function claimPaths({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim ? [`${namespacePath(metadata.namespace)}/persistentvolumeclaims/${encodeURIComponent(claim)}`] : [];
  });
}

/** The claim's volume as a VolumeAttachment names it, and as a Node's status does. */
async function namesOfClaimed(api: KubeApi, path: string): Promise<Result<string[]>> {
  const claim = await api.request<Claim>({ path });
  if (claim.kind !== "ok") return isMissing(claim) ? ok([]) : failed("read a volume claim", claim);
  const { volumeName } = claim.body.spec;
  if (!volumeName) return ok([]);
  const volume = await api.request<Volume>({ path: `/api/v1/persistentvolumes/${encodeURIComponent(volumeName)}` });
  if (volume.kind !== "ok") return isMissing(volume) ? ok([volumeName]) : failed(`read volume ${volumeName}`, volume);
  const { csi } = volume.body.spec;
  return ok(csi ? [volumeName, `kubernetes.io/csi/${csi.driver}^${csi.volumeHandle}`] : [volumeName]);
}

/**
 * The volumes that are still attached, but for those of the pods that stay. Both records are needed: a Node's status
 * drops a volume when its detachment begins, and only CSI volumes have a VolumeAttachment.
 */
export async function attachedVolumes(api: KubeApi, node: Node, staying: readonly Pod[]): Promise<Result<string[]>> {
  const attachments: string[] = [];
  const listed = await listEach<Attachment>(
    api,
    { path: "/apis/storage.k8s.io/v1/volumeattachments" },
    ({ metadata, spec }) => {
      if (spec.nodeName === node.metadata.name) attachments.push(spec.source.persistentVolumeName ?? metadata.name);
    },
  );
  if (listed.kind !== "ok") return failed("list volume attachments", listed);
  const reported = node.status?.volumesAttached?.map(({ name }) => name) ?? [];
  if (attachments.length + reported.length === 0) return ok([]);
  const excused = new Set<string>();
  for (const names of await Promise.all(staying.flatMap(claimPaths).map((path) => namesOfClaimed(api, path)))) {
    if (!names.ok) return names;
    for (const name of names.value) excused.add(name);
  }
  // The two lists name the same volumes differently, so the message takes one of them.
  const left = [attachments, reported].map((names) => names.filter((name) => !excused.has(name)).sort());
  return ok(left.find((names) => names.length > 0) ?? []);
}
