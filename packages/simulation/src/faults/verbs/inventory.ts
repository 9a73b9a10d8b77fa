import type { Host, HostPool } from "@hostwright/core";
import { IronicSimulator } from "@hostwright/testkit";
import { blockOf, dialects } from "../dialects.ts";
import type { Play } from "../play.ts";
import { asNode, chosen, today } from "../repository.ts";
import { among, edit, type Target, which } from "./verb.ts";

/** The named Hosts or the pool that a step is about. Where there are none of the kind that it asks for, the other. */
function ownersOf({ git }: Play, target: Target): (Host | HostPool)[] {
  const named = chosen(git.named, target.which);
  const pools = git.pool ? [git.pool] : [];
  const [asked, others] = target.among === "members" ? [pools, named] : [named, pools];
  return asked.length > 0 ? asked : others;
}

/** Puts a field of the block to its second value, or back. */
function toggle(play: Play, target: Target, [field, other]: readonly [string?, string?] = []): void {
  if (!field) return;
  const usual = play.account.simulator.hostBlock(1)[field];
  for (const owner of ownersOf(play, target)) {
    const block = blockOf(play.account.type, owner.kind === "Host" ? owner.spec : owner.spec.template.spec);
    play.git.editInstall(owner, {}, { [field]: block[field] === other ? usual : other });
  }
}

export const inventoryVerbs = {
  "add hosts": edit({ count: [1, 1, 4] }, ({ git }, { count }) => {
    for (let added = 0; added < count; added++) git.addHost(git.newName("a"));
  }),
  "add a machine to inspect": edit({}, ({ git }) => {
    if (git.physical) git.addHost(git.newName("a"), { state: "Inspected", overwriteUntil: undefined });
  }),
  "add a machine with a dead BMC": edit({}, ({ git, account: { simulator }, world }) => {
    if (!(simulator instanceof IronicSimulator)) return;
    const name = git.newName("a");
    git.addHost(name);
    simulator.setBmcPassword(String(simulator.hostBlock(world.machineOf(name)).bootMac), "nobody knows it");
  }),
  "add a Host with another's BMC": edit({}, ({ git, world, account }) => {
    const ref = git.hosts[0] && (blockOf(account.type, git.hosts[0].spec).bmcSecretRef as { name: string } | undefined);
    const name = git.newName("twin");
    if (!ref) return;
    git.addHost(name);
    world.secrets.set(`${name}-bmc`, world.secrets.get(ref.name) ?? {});
  }),
  adopt: edit({ image: [true, false], node: ["none", "own name", "other name"] }, (play, { image, node }) => {
    const { git, world, account, judge } = play;
    if (judge.soldOutAt !== undefined) return;
    const name = git.newName("a");
    const serverId = account.simulator.addStranger(`legacy-${name}`, world.machineOf(name));
    const server = account.simulator.servers().find(({ id }) => id === serverId);
    if (!git.physical) judge.systems.find(serverId);
    git.addHost(name, { adopt: git.physical ? {} : { serverId }, overwriteUntil: undefined });
    const host = world.inventory.get(`Host/${name}`) as Host;
    if (!image && git.physical) git.editInstall(host, {}, { image: undefined });
    if (!server || !play.setting.nodes || node === "none") return;
    world.kubelets.enlist(server, node === "own name" ? (git.physical ? name : server.name) : `machine-${name}`);
  }),
  image: edit({ among, which, image: ["second", "second", "second", "first", "broken", "missing"] }, (play, args) => {
    for (const owner of ownersOf(play, args)) play.git.editInstall(owner, {}, play.git.imageBlock(args.image));
  }),
  site: edit({ among, which }, (play, args) => toggle(play, args, dialects[play.account.type].site)),
  size: edit({ among, which }, (play, args) => toggle(play, args, dialects[play.account.type].size)),
  reword: edit({ among, which, how: ["aDefault", "byId"] }, (play, args) => {
    const owners = ownersOf(play, args).filter(({ kind }) => kind === "Host" || !play.git.physical);
    for (const owner of owners) play.git.editInstall(owner, {}, dialects[play.account.type][args.how]);
  }),
  "drop node": edit({ among, which }, (play, args) => {
    for (const owner of ownersOf(play, args)) play.git.editInstall(owner, { node: undefined, userData: undefined });
  }),
  "force drains": edit({ among, which }, (play, args) => {
    for (const owner of play.setting.nodes ? ownersOf(play, args) : []) {
      play.git.editInstall(owner, { ...asNode, node: { ...asNode.node, drain: { force: true } } });
    }
  }),
  state: edit({ which, state: ["Absent", "Absent", "Provisioned", "Provisioned", "Available"] }, ({ git }, args) => {
    const state = args.state === "Available" && !git.physical ? "Absent" : args.state;
    for (const host of chosen(git.named, args.which)) git.edit(host, { state, powered: undefined });
  }),
  power: edit({ which, powered: [false, false, true] }, ({ git, account }, { which, powered }) => {
    const hosts = git.named.filter(({ spec }) => (spec.state ?? "Provisioned") === "Provisioned");
    for (const host of account.type === "hetznerRobot" ? [] : chosen(hosts, which)) git.edit(host, { powered });
  }),
  deletionPolicy: edit({ among, which, to: ["Retain", "Delete"] }, (play, args) => {
    for (const owner of ownersOf(play, args)) play.git.edit(owner, { deletionPolicy: args.to });
  }),
  updatePolicy: edit({ which, to: ["Replace", "Report"] }, ({ git }, { which, to }) => {
    for (const host of chosen(git.named, which)) git.edit(host, { updatePolicy: to });
  }),
  onVanished: edit({ which }, ({ git }, { which }) => {
    for (const host of git.physical ? [] : chosen(git.named, which)) git.edit(host, { onVanished: "Recreate" });
  }),
  overwriteUntil: edit({ allow: [false, true] }, ({ git, world, account }, { allow }) => {
    if (!git.physical || !git.hasProvider) return;
    world.edit("HostProvider", account.name, { overwriteUntil: allow ? today : undefined });
    for (const host of git.hosts) git.edit(host, { overwriteUntil: undefined });
  }),
  pause: edit({ among, which, paused: [true, true, false] }, (play, args) => {
    for (const owner of ownersOf(play, args)) play.git.edit(owner, { paused: args.paused });
  }),
  observe: edit({ mode: ["Observe", "Observe", "Manage"] }, ({ git, world, account }, { mode }) => {
    if (git.hasProvider) world.edit("HostProvider", account.name, { mode });
  }),
  // Only a manager that has met the middle name can tie the first to the last. A pool's members have to have it too.
  rename: edit({ among, which }, (play, args) => {
    const isMet = ({ kind, metadata }: Host | HostPool): boolean =>
      play.atRest || (kind === "Host" && play.world.store.get(kind, metadata.name)?.status?.serverId !== undefined);
    const owners = ownersOf(play, args).filter((it) => !it.spec.previousName || (isMet(it) && !play.isEdited));
    for (const owner of owners) play.git.rename(owner);
  }),
  remove: edit({ among, which }, (play, args) => {
    for (const owner of ownersOf(play, args)) play.git.erase(owner);
  }),
  "remove all": edit({ up: ["Host", "HostCluster", "HostProvider", "HostProvider"] }, ({ git, world }, { up }) => {
    for (const resource of world.inventory.values()) {
      if (["Host", "HostPool", up].includes(resource.kind)) git.erase(resource);
    }
  }),
  "remove only": edit({ kind: ["HostProvider", "HostCluster"] }, ({ git, world }, { kind }) => {
    for (const resource of world.inventory.values()) if (resource.kind === kind) git.erase(resource);
  }),
  scale: edit({ replicas: [1, 1, 0, 2, 3, 6, 30] }, ({ git }, args) => {
    const replicas = git.physical ? Math.min(args.replicas, 3) : args.replicas;
    if (git.pool) git.edit(git.pool, { replicas });
    else git.addPool(Math.min(replicas, 6));
  }),
  "scale and roll": edit({ replicas: [1, 2, 3] }, ({ git }, { replicas }) => {
    if (git.pool) git.edit(git.pool, { replicas });
    if (git.pool) git.editInstall(git.pool, {}, git.imageBlock("second"));
  }),
  relabel: edit({ which }, ({ git, world }, { which }) => {
    const machines = git.hosts.filter(({ metadata }) => metadata.labels?.role);
    for (const { metadata, spec } of chosen(machines, which)) {
      world.write("Host", metadata.name, spec, { role: metadata.labels?.role === "worker" ? "storage" : "worker" });
    }
  }),
  "retire a machine": edit({ which, how: ["Absent", "remove"] }, ({ git }, { which, how }) => {
    const machines = git.hosts.filter(({ metadata }) => metadata.labels?.role);
    for (const host of chosen(machines, which)) {
      if (how === "remove") git.erase(host);
      else git.edit(host, { state: "Absent" });
    }
  }),
  revert: edit({}, ({ git, revisions }) => {
    const earlier = revisions.at(-2);
    if (earlier) git.checkOut(earlier);
  }),
};
