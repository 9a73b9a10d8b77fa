import { type Condition, conditionOf, type Host, keyOf, type Resource } from "@hostwright/core";
import { HetznerCloudSimulator } from "@hostwright/testkit";
import { imageOf } from "./dialects.ts";
import { seeToFlashes } from "./judge/firmware.ts";
import { hasHostHook, hostHook } from "./judge/host-hooks.ts";
import type { Play } from "./play.ts";
import { isObject } from "./repository.ts";
import { mendFirmware } from "./verbs/firmware.ts";

/** An object that is not Ready, with what it says. */
interface Trouble extends Pick<Condition, "reason" | "message"> {
  readonly resource: Resource;
  readonly stalled: boolean;
}

function troublesIn({ world }: Play): Trouble[] {
  return world.store.snapshot().entries.flatMap(({ resource }) => {
    const ready = conditionOf(resource.status, "Ready");
    if (ready?.message.includes("It missed the last one")) return [{ ...ready, resource, stalled: true }];
    if (!ready || ready.status === "True") return [];
    return [{ ...ready, resource, stalled: conditionOf(resource.status, "Stalled") !== undefined }];
  });
}

export function troubles(play: Play): string[] {
  return troublesIn(play).map(
    ({ resource: { kind, metadata }, reason, message, stalled }) =>
      `${kind} ${metadata.name} ${stalled ? "(stalled) " : ""}${reason}: ${message}`,
  );
}

export async function approveAll(play: Play): Promise<void> {
  for (const { resource } of play.world.store.snapshot().entries) {
    const hold =
      (resource.kind === "Host" || resource.kind === "HostProvider" || isObject(resource)) && resource.status?.hold;
    if (!hold) continue;
    play.note(`approve ${resource.metadata.name}: ${hold.reason}`);
    play.judge.approved(resource.metadata.name, hold);
    await play.world.request(resource.kind, resource.metadata.name, "approve", hold.id);
  }
}

function inGit({ world }: Play, { kind, metadata }: Resource): Resource | undefined {
  return world.inventory.get(`${kind}/${metadata.name}`);
}

/** Puts removed objects back as they last were. */
function putBack({ world, revisions }: Play, wanted: (resource: Resource) => boolean): void {
  for (const [key, resource] of revisions.toReversed().flatMap((revision) => [...revision])) {
    if (wanted(resource) && !world.inventory.has(key)) world.inventory.set(key, resource);
  }
}

function resume({ git, world }: Play): void {
  for (const resource of world.inventory.values()) {
    if (resource.kind === "HostProvider") git.edit(resource, { mode: undefined });
    else if (resource.kind !== "HostCluster") git.edit(resource, { paused: undefined });
  }
}

function nodeOf({ resource }: Trouble): string {
  return (resource as Host).status?.hostname ?? resource.metadata.name;
}

/** Puts a working image in place of one that is missing or broken. Says whether there was one. */
function mendImage(play: Play, { resource }: Trouble): boolean {
  const { git, account } = play;
  const pooled = resource.kind === "HostPool" || (resource.kind === "Host" && resource.status?.pool);
  const owner = pooled ? git.pool : inGit(play, resource);
  if (owner?.kind !== "Host" && owner?.kind !== "HostPool") return false;
  const spec = owner.kind === "Host" ? owner.spec : owner.spec.template.spec;
  const bad =
    /broken|no-such/.test(imageOf(account.type, spec) ?? "no-such") && !("state" in spec && spec.state === "Available");
  if (bad) git.editInstall(owner, {}, git.imageBlock("first"));
  return bad;
}

/** What a message has to say, and what a person then does. The first that fits is followed. */
const advice: readonly (readonly [says: RegExp, follow: (play: Play, trouble: Trouble) => unknown])[] = [
  [
    /^(Paused|Observing)|mode is not Observe/,
    (play, trouble) => {
      putBack(play, (resource) => resource.kind === "HostProvider" || keyOf(resource) === keyOf(trouble.resource));
      resume(play);
    },
  ],
  [
    /^ProviderRemoved|stays for as long as|no (usable )?Host(Provider|Cluster)|Host(Provider|Cluster) \S+ (does not exist|is being removed|is missing)/,
    (play) => putBack(play, ({ kind }) => kind === "HostProvider" || kind === "HostCluster"),
  ],
  [
    /^InUse.*hostwright forget/,
    (play, { resource, stalled }) => stalled && isObject(resource) && play.forget(resource),
  ],
  [
    /set hetznerCloud\.type to a larger/,
    (play, { resource }) => {
      const balancer = inGit(play, resource);
      if (balancer?.kind !== "HostLoadBalancer") return;
      play.git.edit(balancer, { hetznerCloud: { ...(balancer.spec.hetznerCloud as object), type: "lb21" } });
    },
  ],
  [/Correct or undo the change/, mendFirmware],
  [/^InvalidSpec.*"(inner|wall)"/, (play) => putBack(play, isObject)],
  [
    /hold\.hostwright\.dev\/backup/,
    async ({ world, judge }, { resource }) => {
      if (resource.kind !== "Host" || !hasHostHook(resource)) return;
      Object.assign(judge.systems.on(resource.status?.serverId ?? "") ?? {}, { hook: undefined });
      await world.store.annotate(resource, { [hostHook]: null });
    },
  ],
  [
    /hold\.hostwright\.dev\//,
    ({ world: { cluster } }, trouble) =>
      cluster.node(nodeOf(trouble)) && cluster.editNode(nodeOf(trouble), { hooks: {} }),
  ],
  [/is held by disruption budget/, ({ world }) => world.cluster.spentBudgets.clear()],
  [
    /has no controller/,
    ({ world: { cluster } }, trouble) => {
      for (const { name } of cluster.podsOn(nodeOf(trouble))) cluster.pods.delete(name);
    },
  ],
  [
    /^Conflict.*\bNode\b/,
    ({ world }, trouble) => {
      world.kubelets.taken.delete(nodeOf(trouble));
      world.cluster.removeNode(nodeOf(trouble));
    },
  ],
  [
    /set `state: Available` first/,
    (play, { resource }) => {
      const host = inGit(play, resource);
      if (host) play.git.edit(host, { state: "Available", powered: undefined });
    },
  ],
  [
    /^Conflict.*BMC/,
    ({ git }) => git.hosts.filter(({ metadata }) => /^twin/.test(metadata.name)).map((host) => git.erase(host)),
  ],
  [
    /no system to adopt; remove adopt/,
    (play, { resource }) => inGit(play, resource) && play.git.edit(resource, { adopt: undefined }),
  ],
  [
    /^Conflict.*\badopt\b/,
    (play, { resource, message }) => {
      const host = inGit(play, resource);
      const serverId = play.account.simulator.servers().find(({ id }) => message.includes(id))?.id;
      if (host) play.git.edit(host, { adopt: serverId ? { serverId } : play.git.physical ? {} : undefined });
    },
  ],
  [
    /^SetAside/,
    ({ judge, account }, { resource }) => {
      const serverId = (resource as Host).status?.serverId ?? "";
      account.simulator.putAside?.(serverId, false);
      if (resource.kind === "Host") seeToFlashes(judge, resource);
      Object.assign(judge.systems.on(serverId) ?? {}, { asideAt: undefined });
    },
  ],
  [
    /maintain \S+ --end/,
    (play, { message }) => play.request(/maintain (\S+) --end/.exec(message)?.[1] ?? "", "maintain", "end"),
  ],
  [/^Forgotten.*hostwright retry/, (play, { resource }) => play.request(resource.metadata.name, "retry")],
  [
    /^WaitingForOthers|in maintenance|missed the last one/,
    async (play, { stalled, message }) => {
      if (/paused/.test(message)) resume(play);
      const out = play.world.hosts().filter(({ status }) => stalled && status?.phase === "Maintenance");
      for (const { metadata } of out) await play.request(metadata.name, "maintain", "end");
    },
  ],
  [/^NoFreeHost/, ({ git }) => git.addMachine()],
  [
    /^Capacity|no stock|not available|sold out/,
    ({ account: { simulator }, judge }) => {
      judge.soldOutAt = undefined;
      for (const site of simulator instanceof HetznerCloudSimulator ? ["fsn1", "nbg1"] : []) {
        for (const size of ["cx23", "cx33"]) (simulator as HetznerCloudSimulator).setStock(size, site, true);
      }
    },
  ],
  [
    /BMC refused/,
    (play, { resource }) => {
      const host = inGit(play, resource);
      if (host) play.git.edit(host, { state: "Absent" });
    },
  ],
  [
    /joined under another name/,
    (play, { resource, stalled }) => {
      const host = inGit(play, resource);
      const hostname = play.judge.systems.on((resource as Host).status?.serverId ?? "")?.node;
      if (host && hostname) return play.git.edit(host, { hostname });
      return stalled && play.request(resource.metadata.name, "replace");
    },
  ],
  [
    /hostwright replace/,
    (play, { resource }) => resource.kind === "Host" && play.request(resource.metadata.name, "replace"),
  ],
];

/** A person who reads every status, approves every hold, and does nothing that no message points to. */
export async function followAdvice(play: Play): Promise<void> {
  await approveAll(play);
  for (const trouble of troublesIn(play)) {
    const { resource, reason, message } = trouble;
    if ((resource.kind === "Host" || isObject(resource)) && resource.status?.hold) continue;
    play.judge.look();
    const refused = play.world.store.events.some(
      (event) => event.key === keyOf(resource) && event.reason === "RequestIgnored" && /image/.test(event.message),
    );
    const failed = refused || /^(InvalidSpec|OperationFailed|RolloutStopped)/.test(reason);
    if (failed && mendImage(play, trouble)) {
      play.note(`mend the image of ${resource.metadata.name}`);
      continue;
    }
    const [says, follow] = advice.find(([pattern]) => pattern.test(`${reason}: ${message}`)) ?? [];
    if (says) play.note(`follow the advice of ${resource.metadata.name}: ${reason}`);
    await follow?.(play, trouble);
    play.judge.look();
  }
}
