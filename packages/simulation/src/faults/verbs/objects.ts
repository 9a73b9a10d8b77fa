import { type ObjectKind, objectKinds } from "@hostwright/core";
import { HetznerCloudSimulator } from "@hostwright/testkit";
import { inFlightMs } from "../judge/wishes.ts";
import type { Play } from "../play.ts";
import { openTo } from "../repository.ts";
import { edit, verb } from "./verb.ts";

const kind = ["HostFirewall", "HostNetwork", "HostLoadBalancer", "all"] as const;

function inGit({ git }: Play, wanted: ObjectKind | "all"): Play["git"]["objects"] {
  return git.objects.filter(({ kind }) => wanted === "all" || kind === wanted);
}

/** Networks, firewalls and load balancers. */
export const objectVerbs = {
  "add objects": edit({}, ({ git }) => git.addObjects()),
  "add everything": edit({}, ({ git }) => {
    git.addObjects();
    if (!git.pool) git.addPool(1);
  }),
  "remove object": edit({ kind }, (play, args) => {
    for (const object of inGit(play, args.kind)) play.git.erase(object);
  }),
  "remove everything": edit({}, ({ git, world }) => {
    for (const resource of world.inventory.values()) {
      if (["Host", "HostPool", ...objectKinds].includes(resource.kind)) git.erase(resource);
    }
  }),
  "empty the pool": edit({}, ({ git }) => git.pool && git.edit(git.pool, { replicas: 0 })),
  "object policy": edit({ kind, to: ["Retain", "Delete"] }, (play, args) => {
    for (const object of inGit(play, args.kind)) play.git.edit(object, { deletionPolicy: args.to });
  }),
  rules: edit({ ports: ["443", "22,443", ""] }, (play, { ports }) => {
    const rules = ports.split(",").filter(Boolean).map(openTo);
    for (const firewall of inGit(play, "HostFirewall")) play.git.edit(firewall, { rules });
  }),
  ports: edit({ port: [80, 443] }, (play, { port }) => {
    for (const balancer of inGit(play, "HostLoadBalancer"))
      play.git.edit(balancer, { ports: [{ port: 6443 }, { port }] });
  }),
  "open a rule by hand": verb({}, ({ judge, account: { simulator } }) => {
    for (const { id } of judge.objects.of("HostFirewall")) {
      const rule = { direction: "in", protocol: "tcp", port: "5432", cidr: "0.0.0.0/0" } as const;
      if (!simulator.objects?.openPorts(id).includes(rule.port)) simulator.objects?.openRule(id, rule);
    }
  }),
  // A vendor refuses to delete a firewall that is in use, and the loss of a network in use is the loss of its servers.
  "object vanishes": verb(
    { kind: objectKinds.filter((it) => it !== "HostPlacementGroup") },
    ({ judge, atRest }, args) => {
      const holdsBalancer = args.kind === "HostNetwork" && judge.objects.of("HostLoadBalancer").length > 0;
      for (const made of atRest && !holdsBalancer ? judge.objects.of(args.kind) : []) {
        if (made.kind === "HostLoadBalancer" || made.users.size === 0) judge.objects.vanish(made);
      }
    },
  ),
  "a stranger joins the network": verb({}, async (play) => {
    const {
      judge,
      account: { simulator },
    } = play;
    const [network] = judge.objects.of("HostNetwork");
    const stranger = simulator.servers().find(({ name }) => name === "stranger")?.id ?? "";
    if (!(simulator instanceof HetznerCloudSimulator) || !network || network.users.has(stranger)) return;
    // Nobody can know of a server that joins between the last read and the delete.
    if (inGit(play, "HostNetwork").length === 0) return;
    simulator.console.send("POST", `/servers/${stranger}/actions/attach_to_network`, { network: Number(network.id) });
    judge.look();
    await play.pass(2 * inFlightMs);
  }),
};
