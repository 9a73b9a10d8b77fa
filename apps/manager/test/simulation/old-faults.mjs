// Faults that Hostwright has had, put back.
import { among, cloud, core, disruption, never } from "./edits.mjs";

export const oldFaults = [
  {
    name: "a machine that is off holds no data",
    edits: [
      [disruption("data-risk"), "return from.wasEmpty", 'return found.server.power === "off" ? "none" : from.wasEmpty'],
    ],
    in: among("type=ironic", "overwrite=nobody"),
    by: "data",
  },
  {
    name: "a Robot server has no note of a forget",
    edits: [["packages/provider-hetzner/src/robot/ownership.ts", "notedAside(machine)", "machine.memory?.mark?.aside"]],
    in: among("type=hetznerRobot", "; (forget|maintain)[^;]*(look on|settle).*; lose state"),
    by: "data|downtime|pods|status",
  },
  {
    name: "a rename stays out of the mark",
    edits: [[core("host/marks"), "formerHost: host.spec.previousName,", ""]],
    in: cloud("hosts=", "; rename[^;]*(look on|settle).; sync ends[^;]*(s|together).; revert"),
    by: "data|creation|status",
  },
  {
    name: "reverting a pool's rename removes the pool",
    edits: [never(core("host/wanted"), "reverted && !isRemoved(reverted)")],
    in: cloud("members=", "deletionPolicy=Delete", "; rename among=members[^;]*; revert"),
    by: "data|pods|creation",
  },
  {
    name: "a type that is named by its id differs for ever",
    edits: [["packages/provider-hetzner/src/cloud/diff.ts", "[serverType, String(serverTypeId)]", "[serverType]"]],
    in: among("type=hetznerCloud", "members=", "; reword among=members[^;]*how=byId"),
    by: "data|pods|creation|status|convergence",
  },
  {
    name: "what a pool loses in a roll is not counted",
    edits: [never(core("pool/resize"), "index < size - replicas")],
    in: cloud("members=5", "pool=surge", "^[^;]*; scale and roll"),
    by: "maxDestroy",
  },
  {
    name: "an approved inspection gives the disks up",
    edits: [
      [
        disruption("operations"),
        "{ ...from, tokenUnspent: undefined }",
        "{ ...from, tokenUnspent: undefined, wasEmpty: true }",
      ],
    ],
    in: among("type=ironic", "overwrite=nobody", "; add a machine to inspect .settle.; state"),
    by: "data|downtime",
  },
  {
    name: "a commit that drops `node` needs no drain",
    edits: [
      [
        core("host/node"),
        "const recorded = system && (system.node ?? record.joinToken)?.cluster;",
        "const recorded = undefined; if (named === undefined) return undefined;",
      ],
    ],
    in: cloud("nodes=true", "; drop node.*; (replace|state)"),
    by: "pods",
  },
  {
    name: "a machine in Ironic's rescue is not set aside",
    edits: [["packages/provider-ironic/src/node.ts", "...(setAside && { setAside }),", ""]],
    in: among("type=ironic", "pool=repair", "; put aside"),
    by: "data|downtime|status",
  },
  {
    name: "what was set aside is forgotten with Ironic's node",
    edits: [[core("host/recover"), "system?.setAside &&", "false &&"]],
    in: among("type=ironic", "pool=repair", "; put aside[^;]*(look on|900s|120s).; vanish"),
    by: "status",
  },
  {
    name: "a pod with no controller is evicted",
    edits: [[disruption("drain"), "force: forces(context), retryMs", "force: true, retryMs"]],
    in: cloud("bare=true.*; (replace|state)"),
    by: "pods",
  },
  {
    name: "a host whose BMC never answered cannot be let go",
    edits: [never(core("host/states/foreign"), 'wanted.state === "Absent" && isUnreachable(context, since)')],
    in: among("dead BMC"),
    by: "convergence",
  },
  {
    name: "a hook on the Host stays out of the mark",
    edits: [[core("host/marks"), "encodeDated(newestHook(context))", "undefined"]],
    in: cloud("; hook on the Host.*; lose state.*; replace"),
    by: "hooks",
  },
  {
    name: "a hook on the Host is not waited for",
    edits: [[disruption("hooks"), "[context.host.metadata.annotations ?? {}, ", "["]],
    in: cloud("; hook on the Host.*; replace"),
    by: "hooks",
  },
];

/**
 * The ways in which commit 2855e2b stopped or destroyed servers, each with the mutant that puts it back. Those with
 * none lie in the Kubernetes client, for which the simulation has a stand-in.
 */
export const releasedFaults = {
  "Servers that were built after `sync` ended are deleted when they fail": "a server that nobody saw run holds no data",
  "A HostProvider is removed with its `Delete` Hosts": "a removed provider's servers are destroyed",
  "A power cut, with the state and Ironic's database lost": "a machine that is off holds no data",
  "A backup from before a `Retain` is restored": "a backup's Delete outweighs the mark's Retain",
  "A forgotten member, with the state lost": "forget and maintenance stay out of the mark",
  "A rename is reverted": "reverting a pool's rename removes the pool",
  "A default is written into a template": "a default that is written out is a change",
  "A pool's `serverType` is an id": "a type that is named by its id differs for ever",
  "A pool with a large surge shrinks and rolls at once": "what a pool loses in a roll is not counted",
  "Far too many servers are asked for": "growth is not counted",
  "A replacement that cannot be made": "no gate preflight",
  "An approval to inspect, and later `state: Provisioned`": "an approved inspection gives the disks up",
  "Several members are rebooted or replaced": "no gate turn",
  "A drained Node is uncordoned, and a pod lands": "a drain is not checked again at the last moment",
  "The commit that replaces a host drops its `node`": "a commit that drops `node` needs no drain",
  "Another system's Node has the Host's name": "any Node of the Host's name is its own",
  "A member of etcd is destroyed": "no gate etcdMembership",
  "A member is in Ironic's rescue": "a machine in Ironic's rescue is not set aside",
  "A member's labels no longer match its pool": "a pool claims hosts that it does not select",
  "Flux strips a hook that was set with kubectl": undefined,
  "A rebooted Node is uncordoned before it is back": "a Node is back without a new boot",
  "A Node with `powered: false` blocks other drains": "a host that is meant to be off takes room",
  "A pod tolerates the cordon": undefined,
  "A pod has no controller": "a pod with no controller is evicted",
  "Node-critical pods are evicted first": undefined,
  "A bad image in a pool without `node`": "a roll with no readiness check is not counted",
  "Two Hosts reach one BMC": "two Hosts may share a BMC",
  "`state: Absent` on a host whose BMC never answered": "a host whose BMC never answered cannot be let go",
};
