import { conditionOf, type Host, hookPrefix } from "@hostwright/core";
import { hostHook } from "../judge/host-hooks.ts";
import { foreignProviderID } from "../judge/nodes.ts";
import type { System } from "../judge/systems.ts";
import { approveAll } from "../person.ts";
import type { Play } from "../play.ts";
import { among, edit, hostsOf, spans, systemsOf, type Target, verb, which } from "./verb.ts";

async function request(play: Play, target: Target, ...what: [Parameters<Play["request"]>[1], string?]): Promise<void> {
  for (const { metadata } of hostsOf(play, target)) await play.request(metadata.name, ...what);
}

function nodesOf(play: Play, target: Target): string[] {
  return systemsOf(play, target).flatMap(({ node }) => (node && play.world.cluster.node(node) ? [node] : []));
}

export const requestVerbs = {
  reboot: verb({ among, which }, (play, args) => request(play, args, "reboot")),
  replace: verb({ among, which }, (play, args) => request(play, args, "replace")),
  retry: verb({ among, which }, (play, args) => request(play, args, "retry")),
  forget: verb({ among, which, word: ["keep", "keep", "unmark"] }, (play, args) =>
    request(play, args, "forget", args.word),
  ),
  maintain: verb({ among, which, word: ["on", "on", "off", "end"] }, (play, args) =>
    request(play, args, "maintain", args.word === "off" && play.account.type === "hetznerRobot" ? "on" : args.word),
  ),
  approve: verb({}, approveAll),
  "hook on the Host": verb({ among, which }, async (play, args) => {
    const { world, judge } = play;
    const isServing = ({ host }: System): boolean =>
      /^(Provisioned|Maintenance)$/.test(conditionOf(judge.systems.statusOf(host), "Ready")?.reason ?? "");
    const systems = systemsOf(play, args).filter(isServing);
    for (const system of systems) {
      system.hook ??= { at: world.clock.now() };
      await world.store.annotate(judge.systems.hostOf(system.host) as Host, { [hostHook]: "" });
    }
    play.unmarked ||= systems.length > 0;
    await play.lookOn();
    for (const system of play.unmarked ? [] : systems) system.hook &&= { ...system.hook, marked: true };
  }),
};

export const nodeVerbs = {
  hook: verb({ among, which, value: ["destroy", "destroy", ""], name: ["ceph", "etcd"] }, (play, args) => {
    const hooks = { [hookPrefix + args.name]: args.value };
    for (const node of nodesOf(play, args)) play.world.cluster.editNode(node, { hooks });
  }),
  "lift hooks": verb({}, ({ world: { cluster } }) => {
    for (const { name } of cluster.nodes()) cluster.editNode(name, { hooks: {} });
  }),
  cordon: verb({ among, which }, (play, args) => {
    const { cluster } = play.world;
    for (const node of nodesOf(play, args)) {
      if (!cluster.node(node)?.cordonedByUs) cluster.editNode(node, { cordonedByOthers: true });
    }
  }),
  uncordon: verb({}, ({ world: { cluster } }) => {
    for (const { name } of cluster.nodes().filter((node) => cluster.isCordoned(node.name))) {
      cluster.liftCordon(name);
      cluster.schedule(name, { budget: "db" });
      cluster.spentBudgets.add("db");
    }
  }),
  "stubborn pod": verb({ among, which, bare: [false, true] }, (play, args) => {
    const { cluster } = play.world;
    for (const node of nodesOf(play, args)) cluster.schedule(node, args.bare ? { bare: true } : { budget: "db" });
    cluster.spentBudgets.add("db");
  }),
  "control plane": verb({ among, which }, (play, args) => {
    for (const node of nodesOf(play, args)) play.world.cluster.editNode(node, { controlPlane: true });
  }),
  "node unwell": verb({ among, which, ms: spans }, (play, args) => {
    const { unwell } = play.world.kubelets;
    for (const node of nodesOf(play, args)) {
      unwell.add(node);
      play.lasting(args.ms, () => unwell.delete(node));
    }
  }),
  "add a Host with a foreign Node's name": edit({}, ({ git, world, setting }) => {
    if (!setting.nodes) return;
    const name = git.newName("a");
    world.kubelets.taken.add(name);
    world.cluster.addNode(name, { providerID: foreignProviderID });
    git.addHost(name);
  }),
  "cluster down": verb({ ms: spans }, (play, { ms }) => {
    play.world.cluster.setReachable(false);
    play.lasting(ms, () => play.world.cluster.setReachable(true));
  }),
};
