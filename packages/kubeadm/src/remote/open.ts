import type { Clock, ControlPlaneApi, Secret } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { connectSigned, type KubeApi } from "@hostwright/kube-watch";
import { authorities, keyFiles, keyNames, newKeysMark } from "../keys/names.ts";
import { authorityEnd, readKeys } from "../keys/read.ts";
import { administrators } from "../keys/sign.ts";
import { upgradeAddons } from "./addons.ts";
import { askApiServer } from "./api-server.ts";
import { askEtcd, moveLeader, removeMember } from "./etcd.ts";
import { renewing } from "./login.ts";
import { applyManifests } from "./manifests.ts";
import { offerKeys } from "./offer-keys.ts";
import { portForwarder } from "./port-forward.ts";
import { readSettings, writeSettings } from "./settings.ts";
import { Tunnels } from "./tunnels.ts";

export interface OpenedControlPlane {
  /** An administrator's connection. */
  readonly api: KubeApi;
  readonly controlPlane: ControlPlaneApi;
  close(): void;
}

/**
 * Sends nothing, so the cluster need not exist yet.
 * @param address The endpoint, as `host:port`.
 */
export function openControlPlane(
  address: string,
  secret: Secret,
  clock: Pick<Clock, "now"> = Date,
): Result<OpenedControlPlane> {
  const read = readKeys(secret);
  if (!read.ok) return read;
  const keys = read.value;
  const administrator = renewing(keys, { authority: "ca", user: "hostwright", group: administrators }, clock);
  const etcdClient = renewing(keys, { authority: "etcd-ca", user: "hostwright" }, clock);
  const login = { server: `https://${address}`, ca: keys["ca.crt"], certificate: administrator };
  // Each step of a founding or a repair begins when a watch sees the API again.
  const api = connectSigned(login, { longestRetryMs: 1000 });
  const tunnels = new Tunnels(portForwarder(api.server, administrator));
  const access = { api, tunnels, administrator, etcdClient };
  const controlPlane: ControlPlaneApi = {
    keyFiles: Object.fromEntries(keyNames.map((name) => [keyFiles[name], keys[name]])),
    keysAreNew: secret.origin?.trim() === newKeysMark.origin,
    authoritiesValidUntil: Math.min(...authorities.map((name) => authorityEnd(keys, name))),
    askEtcd: (node) => askEtcd(access, node),
    askApiServer: (node) => askApiServer(access, node),
    moveLeader: (node, toId, fence) => moveLeader(access, node, toId, fence),
    removeMember: (node, id, fence) => removeMember(access, node, id, fence),
    offerKeys: (tokenId) => offerKeys(api, keys, tokenId),
    readSettings: () => readSettings(api),
    writeSettings: (settings) => writeSettings(api, settings),
    upgradeAddons: (version, configuration) => upgradeAddons(api, version, configuration),
    applyManifests: (files, areSecret) => applyManifests(api, files, areSecret),
  };
  const close = (): void => {
    tunnels.close();
    api.close();
  };
  return ok({ api, controlPlane, close });
}
