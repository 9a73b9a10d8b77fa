import { minute, second } from "@hostwright/core";
import fc from "fast-check";
import { World } from "../../src/world.ts";
import { asNode, names, types, usable } from "../system/support.ts";
import { checkEnding, comeToRest } from "./ending.ts";
import { Invariants } from "./invariants.ts";
import { mishaps } from "./single-faults.ts";

const pick = (...values) => fc.constantFrom(...values);
const hostName = pick(...names(5));
const image = pick("first", "second");
const span = pick(5 * second, 45 * second, 4 * minute, 20 * minute);
const event = (kind, fields = {}, weight = 1) => ({
  weight,
  arbitrary: fc.record({
    kind: fc.constant(kind),
    ...fields,
    pauseMs: pick(0, 30, second, 20 * second, 2 * minute, 15 * minute),
  }),
});

const events = fc.oneof(
  event(
    "host",
    {
      name: hostName,
      image,
      state: pick("Provisioned", "Provisioned", "Provisioned", "Absent", "Available"),
      updatePolicy: pick("Report", "Replace"),
      deletionPolicy: pick("Retain", "Delete"),
      powered: pick(true, true, false),
    },
    6,
  ),
  event("remove host", { name: hostName }, 2),
  event("pool", { replicas: pick(1, 2, 0), image, deletionPolicy: pick("Retain", "Delete") }, 3),
  event("remove pool"),
  event("empty the inventory"),
  event("revert", {}, 2),
  event("rest", {}, 4),
  event("request", { name: hostName, request: pick("reboot", "replace", "retry") }),
  event("outage", { how: pick("unsent", "lost", 404, 200, 502), ms: span }, 2),
  event("throttle", { ms: span }),
  event("rotate credentials", { ms: span }),
  event("wrong credentials", { ms: span }),
  event("cluster down", { ms: span }),
  event("by hand", { name: hostName, what: pick("vanish", "power off", "odd status") }, 2),
  event("vendor fails", { what: pick("install", "wipe") }),
  event("mishap", { after: fc.nat(12), mishap: pick(...mishaps) }, 4),
  event("kill"),
  event("freeze", { ms: span }),
  event("clock jump", { ms: pick(-10 * minute, 10 * minute) }),
  event("back up"),
  event("restore"),
  event("lose state"),
);

const histories = fc.record({
  type: pick(...types),
  atomicApply: fc.boolean(),
  nodes: fc.boolean(),
  lagMs: pick(0, 50 * second),
  hosts: pick(0, 2, 5),
  events: fc.array(events, { maxLength: 14, size: "max" }),
});

/** Acts out one history. Each kind of event is a method. */
class Play {
  revisions = [];
  /** Whether something was let go, so that what it had may rightly be left. */
  retained = false;
  backup;
  /** The history went past a documented limit, so only the checks of each step still apply. */
  beyondAssumptions = false;
  problems = [];

  constructor({ type, atomicApply, nodes, lagMs, hosts }, seed) {
    this.world = new World({ seed, atomicApply });
    this.account = this.world.addAccount(type);
    this.simulator = this.account.simulator;
    this.physical = this.account.provider.kind === "physical";
    this.robot = type === "hetznerRobot";
    this.node = nodes ? asNode : {};
    if (nodes) this.world.addCluster({ maxUnavailable: 5 });
    this.simulator.lagListings(lagMs);
    this.simulator.limitPages(3);
    for (const name of names(hosts))
      this.world.writeHost(this.account, name, { ...usable(this.account), ...this.node });
    this.invariants = new Invariants(this.world, this.account);
    this.invariants.strangers.add(this.simulator.addStranger("stranger", 99));
    this.world.mishapAt = () => this.invariants.check();
  }

  async commit(change) {
    const before = new Map(this.world.inventory);
    this.revisions.push(before);
    change();
    this.retained ||= [...before.keys()].some((key) => !this.world.inventory.has(key));
    this.invariants.committed();
    await this.world.commit();
  }

  /** Something goes wrong for a while, as the history goes on. */
  lasting(ms, begin, end) {
    begin();
    this.endsAt = Math.max(this.endsAt ?? 0, this.world.clock.now() + ms);
    this.world.clock.after(ms, end);
  }

  host({ name, image, state, powered, updatePolicy, deletionPolicy }) {
    const spec = { state: state === "Available" && !this.physical ? "Absent" : state, updatePolicy, deletionPolicy };
    const off = !powered && !this.robot && state === "Provisioned" ? { powered: false } : {};
    return this.commit(() =>
      this.world.writeHost(this.account, name, { ...usable(this.account), ...this.node, ...spec, ...off }, { image }),
    );
  }

  "remove host"({ name }) {
    return this.commit(() => this.world.erase("Host", name));
  }

  pool({ replicas, image, deletionPolicy }) {
    return this.commit(() => {
      for (const name of this.physical ? names(3, "metal") : []) {
        this.world.writeHost(
          this.account,
          name,
          { state: "Available", ...usable(this.account) },
          { labels: { role: "worker" } },
        );
      }
      const selector = this.physical ? { hostSelector: { matchLabels: { role: "worker" } } } : {};
      this.world.writePool(
        this.account,
        "workers",
        { replicas, deletionPolicy, ...selector },
        { image, template: this.node },
      );
    });
  }

  "remove pool"() {
    return this.commit(() => this.world.erase("HostPool", "workers"));
  }

  "empty the inventory"() {
    return this.commit(() => {
      for (const [key, { kind }] of this.world.inventory)
        if (kind === "Host" || kind === "HostPool") this.world.inventory.delete(key);
    });
  }

  revert() {
    const earlier = this.revisions.at(-1) ?? new Map(this.world.inventory);
    return this.commit(() => {
      this.world.inventory.clear();
      for (const [key, resource] of earlier) this.world.inventory.set(key, resource);
    });
  }

  async request({ name, request }) {
    if (!this.world.host(name)) return;
    if (request === "replace") this.invariants.allow(name);
    await this.world.request("Host", name, request);
  }

  outage({ how, ms }) {
    const until = this.world.clock.now() + ms;
    const injection = typeof how === "number" ? { kind: "proxy", status: how } : { kind: how };
    const trigger = { when: () => this.world.clock.now() < until, times: Infinity };
    this.lasting(
      ms,
      () => this.world.network.inject(injection, trigger),
      () => {},
    );
  }

  throttle({ ms }) {
    this.invariants.throttledUntil = this.world.clock.now() + ms;
    this.lasting(
      ms,
      () => this.simulator.throttle(ms),
      () => {},
    );
  }

  setSecret(whose) {
    this.world.secrets.set(this.account.name, this.simulator.secret(this.account.origin, whose));
    this.invariants.rememberSecrets();
  }

  "rotate credentials"({ ms }) {
    this.lasting(
      ms,
      () => this.simulator.revoke(),
      () => this.setSecret("ours"),
    );
  }

  /** With no server on record, another project's credential cannot be told from a move, and the docs say so. */
  "wrong credentials"({ ms }) {
    if (
      !this.world.hosts().some(({ status }) => status?.record?.ran) ||
      this.world.manager.engine.overview.progress !== "converged"
    )
      return;
    this.setSecret("other");
    return this.world.until(() => false, ms).then(() => this.setSecret("ours"));
  }

  "cluster down"({ ms }) {
    this.lasting(
      ms,
      () => this.world.cluster.setReachable(false),
      () => this.world.cluster.setReachable(true),
    );
  }

  "by hand"({ name, what }) {
    const { serverId, phase } = this.world.host(name)?.status ?? {};
    const server = this.simulator.servers().find(({ id }) => id === serverId);
    if (server?.disks !== "system" || phase !== "Provisioned" || this.robot) return;
    const exists = () => this.simulator.servers().some(({ id }) => id === serverId);
    if (what === "power off") this.simulator.powerByHand(serverId, false);
    else if (what === "odd status")
      this.lasting(
        3 * minute,
        () => this.simulator.setStatus(serverId, "pondering"),
        () => exists() && this.simulator.setStatus(serverId, undefined),
      );
    else {
      this.simulator.vanish(serverId);
      this.invariants.lostNodes.add(serverId);
    }
  }

  "vendor fails"({ what }) {
    this.simulator.failNext(what, 1);
  }

  mishap({ after, mishap }) {
    let left = after;
    this.world.mishapAt = () => {
      this.invariants.check();
      return left-- === 0 ? mishap : undefined;
    };
  }

  kill() {
    this.world.manager.kill();
  }

  async freeze({ ms }) {
    const frozen = this.world.manager;
    await this.world.start();
    this.lasting(
      ms,
      () => frozen.freeze(),
      () => frozen.thaw(),
    );
  }

  /** The record of a create is gone or misdated, so the listing has to have caught up: an assumption in the docs. */
  async downtime() {
    for (const process of this.world.processes) process.kill();
    // Robot's mark is on the disk, so there a server has to have booted.
    await this.world.pass(this.robot ? 15 * minute : 95 * second);
  }

  async "clock jump"({ ms }) {
    await this.downtime();
    // The managers of an embedded store share one clock, so those that follow have the jump too.
    if (!this.world.store.atomicApply) await this.world.start(false, ms);
    else this.world.skewMs = ms;
  }

  "back up"() {
    this.backup = {
      snapshot: this.world.store.snapshot(),
      asked: this.invariants.asked(),
      deeds: this.simulator.deeds.length,
    };
  }

  async restore(_event, backup = this.backup) {
    await this.downtime();
    Object.assign(this.invariants, { restoring: true, restored: true });
    this.world.store.restore(backup?.snapshot);
    // A wipe that left no mark cannot be told from a backup that predates it: an assumption in the docs.
    const marked = (id) => !this.robot && this.simulator.servers().some((server) => server.id === id && server.mark);
    const later = backup && this.physical ? this.simulator.deeds.slice(backup.deeds) : [];
    this.beyondAssumptions ||= later.some(({ kind, serverId }) => kind === "wipe" && !marked(serverId));
    this.beyondAssumptions ||= later.length > 0 && this.simulator.servers().some(({ name }) => name === "Unassigned");
    this.beyondAssumptions ||=
      this.robot && this.world.hosts().some(({ status }) => status?.record?.intent?.kind === "wipe");
    // Only the record tells of a Hetzner Cloud rebuild that failed: a limit in the docs.
    const rebuilt = new Set(
      this.simulator.deeds.filter(({ kind }) => kind === "install").map(({ serverId }) => serverId),
    );
    this.beyondAssumptions ||=
      this.account.type === "hetznerCloud" &&
      this.simulator.servers().some(({ id, disks }) => rebuilt.has(id) && disks === "partial");
    this.invariants.stateReplaced(backup?.asked);
    this.invariants.committed();
    this.world.stateWasLost = true;
    this.retained = true;
    await this.world.commit();
    this.invariants.restoring = false;
  }

  "lose state"(event) {
    return this.restore(event, null);
  }

  /** Does what the statuses ask of a person, and nothing else. */
  async person() {
    for (const { metadata, status } of this.world.hosts()) {
      const { reason, message } = status?.conditions?.[0] ?? {};
      // With its record lost, nothing proves that the Node of a server that is gone was ours.
      const staleNode = this.retained && /^Node \S+ belongs to/.test(message);
      if (staleNode) this.world.cluster.removeNode(status.hostname);
      const broken = staleNode || ["WaitingForNode", "ServerFailed"].includes(reason);
      const request = status?.hold ? "approve" : broken && "replace";
      if (request) this.invariants.allow(metadata.name);
      if (request) await this.world.request("Host", metadata.name, request, status.hold?.id);
    }
    const provider = this.world.store.get("HostProvider", this.account.name);
    if (provider?.status?.hold)
      await this.world.request("HostProvider", this.account.name, "approve", provider.status.hold.id);
  }

  async rest() {
    await this.world.until(() => false, Math.max(0, (this.endsAt ?? 0) - this.world.clock.now()));
    // A manager that stands by has no view of the hosts, so one is left to tell whether they have converged.
    for (const process of this.world.processes.filter(({ state }) => state === "running").slice(1))
      await this.world.stop(process);
    this.problems.push(...(await comeToRest(this.world, () => this.person())));
    this.invariants.atRest();
    this.invariants.restored = false;
  }
}

async function playHistory(history, seed) {
  const play = new Play(history, seed);
  const { world, invariants, problems } = play;
  await play.rest();
  for (const next of history.events) {
    if (problems.length + invariants.violations.length > 0) break;
    await play[next.kind](next);
    await world.until(() => false, next.pauseMs);
  }
  world.mishapAt = () => invariants.check();
  if (problems.length === 0) await play.rest();
  if (problems.length === 0) problems.push(...(await checkEnding(world, play.account, play)));
  invariants.finish();
  return { problems: [...invariants.violations, ...(play.beyondAssumptions ? [] : problems)], world };
}

export function historyOf(seed) {
  return fc.sample(histories, { seed, numRuns: 1, unbiased: true })[0];
}

/** Plays the history of a seed. If it fails, gives the shortest history that still does. */
export async function checkSeed(seed, { shrink = true } = {}) {
  const holds = async (history) => (await playHistory(history, seed)).problems.length === 0;
  const { counterexample, errorInstance } = await fc.check(fc.asyncProperty(histories, holds), {
    seed,
    numRuns: 1,
    endOnFailure: !shrink,
    unbiased: true,
  });
  if (!counterexample) return undefined;
  const [history] = counterexample;
  const replayed = await playHistory(history, seed).catch(() => ({ problems: [errorInstance.stack] }));
  return { history, ...replayed };
}
