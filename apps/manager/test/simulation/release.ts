// The recordings of commit 2855e2b, which the bundle holds in base64.
import equinix from "../../../../packages/simulation/test/upgrade/recorded/equinix.json.br";
import hetznerCloud from "../../../../packages/simulation/test/upgrade/recorded/hetznerCloud.json.br";
import hetznerRobot from "../../../../packages/simulation/test/upgrade/recorded/hetznerRobot.json.br";
import ironic from "../../../../packages/simulation/test/upgrade/recorded/ironic.json.br";
import openstack from "../../../../packages/simulation/test/upgrade/recorded/openstack.json.br";
import { restore, unpack } from "../../../../packages/simulation/test/upgrade/recording.ts";

const files = { equinix, hetznerCloud, hetznerRobot, ironic, openstack };
const recordings = {};

export function release(type, scenario, moment, options) {
  recordings[type] ??= unpack(Buffer.from(files[type], "base64"));
  const moments = recordings[type][scenario];
  return restore(type, moments[Math.round(moment * (moments.length - 1))], options);
}
