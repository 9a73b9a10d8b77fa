import { type Configuration, group, type KubeadmSettings, sameData } from "@hostwright/core";
import { fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import type { KubeApi } from "@hostwright/kube-watch";
import { send, systemPath } from "./kube.ts";
import { isMapping, readYaml, writeYaml } from "./yaml.ts";

type Texts = Readonly<Record<string, string>>;

interface Place {
  readonly name: string;
  readonly key: string;
}

interface Content {
  readonly configuration: Configuration;
  readonly note?: string;
}

const cluster: Place = { name: "kubeadm-config", key: "ClusterConfiguration" };
const kubelet: Place = { name: "kubelet-config", key: "kubelet" };
const noteAnnotation = `${group}/note`;
/** Each look at a cluster begins with these reads, and a kept connection may end at a member that has just died. */
const timeoutMs = 5000;

async function read(api: KubeApi, { name, key }: Place): Promise<Result<Content>> {
  const operation = `read ConfigMap kube-system/${name}`;
  const path = `${systemPath}/configmaps/${name}`;
  const found = await send<{ metadata: { annotations?: Texts }; data?: Texts }>(api, operation, { path, timeoutMs });
  if (!found.ok) return found;
  try {
    const [configuration] = readYaml(found.value.data?.[key] ?? "");
    if (!isMapping(configuration)) throw new Error("it holds no configuration");
    return ok({ configuration, note: found.value.metadata.annotations?.[noteAnnotation] });
  } catch (error) {
    return fail(fault("InvalidSpec", operation, `${key}: ${messageOf(error)}`));
  }
}

async function write(api: KubeApi, place: Place, wanted: Content): Promise<Result<void>> {
  const present = await read(api, place);
  if (!present.ok) return present;
  if (sameData(present.value.configuration, wanted.configuration) && present.value.note === wanted.note)
    return ok(undefined);
  const written = await send(api, `write ConfigMap kube-system/${place.name}`, {
    method: "PATCH",
    path: `${systemPath}/configmaps/${place.name}`,
    body: {
      metadata: { annotations: { [noteAnnotation]: wanted.note ?? null } },
      data: { [place.key]: writeYaml(wanted.configuration) },
    },
  });
  return written.ok ? ok(undefined) : written;
}

export async function readSettings(api: KubeApi): Promise<Result<KubeadmSettings>> {
  const [ofCluster, ofKubelet] = await Promise.all([read(api, cluster), read(api, kubelet)]);
  if (!ofCluster.ok) return ofCluster;
  if (!ofKubelet.ok) return ofKubelet;
  const { configuration, note } = ofCluster.value;
  return ok({ clusterConfiguration: configuration, kubeletConfiguration: ofKubelet.value.configuration, note });
}

export async function writeSettings(api: KubeApi, settings: KubeadmSettings): Promise<Result<void>> {
  const first = await write(api, kubelet, { configuration: settings.kubeletConfiguration });
  return first.ok ? write(api, cluster, { configuration: settings.clusterConfiguration, note: settings.note }) : first;
}
