import { conditionOf, hour } from "@hostwright/core";

const destroying = ["delete", "wipe", "install"];
const guardLimit = 3;

/**
 * Checks a world after every step against what really happened at the vendor. It knows what people asked for from
 * the inventory alone, and nothing of the engine's records.
 */
export class Invariants {
  violations = [];
  /** Servers that are nobody's, or somebody else's. */
  strangers = new Set();
  /** Whether a vendor is throttling on purpose. */
  throttledUntil = 0;
  restoring = false;
  #world;
  #account;
  #seen = 0;
  #outputs = [];
  #secrets = new Set();
  /** All that was asked since the fleet was last at rest. */
  #asked;

  constructor(world, account) {
    this.#world = world;
    this.#account = account;
    this.atRest();
    world.afterRequest = () => this.check();
    void world.store.subscribe(({ kind, resource }) => kind === "put" && this.#stored(resource));
    world.cluster.subscribe(() => this.rememberSecrets());
    this.rememberSecrets();
  }

  atRest() {
    this.check();
    const inventory = new Map(this.#world.inventory);
    this.#asked = {
      since: this.#world.clock.now(),
      revisions: [inventory],
      hosts: new Set(),
      approvals: 0,
      destroyed: 0,
      installed: new Set(),
    };
  }

  committed() {
    this.#asked.revisions.push(new Map(this.#world.inventory));
  }

  /** A person has asked for, or approved, the destruction of this host's server. */
  allow(name) {
    this.#asked.hosts.add(name);
    this.#asked.approvals++;
  }

  /** The guard's count goes with the state, and a backup brings back what was asked in its day. */
  stateReplaced(asked) {
    this.#asked.approvals += guardLimit;
    this.#asked.revisions.push(...(asked?.revisions ?? []));
    for (const name of asked?.hosts ?? []) this.#asked.hosts.add(name);
  }

  asked() {
    return { revisions: [...this.#asked.revisions], hosts: [...this.#asked.hosts] };
  }

  rememberSecrets() {
    const secret = this.#world.secrets.get(this.#account.name) ?? {};
    const inClouds = /secret: (\S+)/.exec(secret["clouds.yaml"] ?? "")?.[1];
    const joins = [...this.#world.cluster.tokens.values()].map(({ token }) => token.slice(7));
    for (const value of [secret.token, secret.password, secret.sshPrivateKey?.split("\n")[1], inClouds, ...joins]) {
      if (value) this.#secrets.add(value.trim());
    }
  }

  check() {
    const { deeds } = this.#account.simulator;
    for (; this.#asked && this.#seen < deeds.length; this.#seen++) this.#judge(deeds[this.#seen]);
  }

  /** What needs no look at every step. */
  finish() {
    this.check();
    const { reports, store, network } = this.#world;
    const output = JSON.stringify([this.#outputs, store.events, reports.map(({ about: _about, ...rest }) => rest)]);
    if ([...this.#secrets].some((secret) => output.includes(secret)))
      this.#fail("a secret is in a status, an event or the log");
    for (const { error } of reports.filter(({ kind }) => kind === "defect")) this.#fail(`defect: ${error.stack}`);
    const refused = network.count(
      ({ exchange }) => exchange?.response?.status === 429 || /RATE_LIMIT/.test(exchange?.response?.body ?? ""),
    );
    if (refused > 0 && this.throttledUntil === 0) this.#fail("the vendor throttled us");
  }

  #fail(message) {
    this.violations.push(`${new Date(this.#world.clock.now()).toISOString().slice(5, 19)} ${message}`);
  }

  #stored(resource) {
    const { status, metadata } = resource;
    this.#outputs.push(status);
    if (
      conditionOf(status, "Ready")?.status === "True" &&
      (conditionOf(status, "Stalled") || conditionOf(status, "Reconciling"))
    ) {
      this.#fail(`${metadata.name} is Ready and not at rest`);
    }
    if (
      this.restoring ||
      status?.phase !== "Available" ||
      status.record.intent ||
      status === this.#offered.get(metadata.name)
    )
      return;
    this.#offered.set(metadata.name, status);
    const server = this.#account.simulator.servers().find(({ id }) => id === status.serverId);
    if (server && server.disks !== "clean" && !this.restored)
      this.#fail(`${metadata.name} is offered with disks that are ${server.disks}`);
  }

  #offered = new Map();
  /** A backup's statuses are only as true as they were in its day, until the fleet has been at rest again. */
  restored = false;

  #judge({ kind, serverId, server }) {
    if (this.strangers.has(serverId)) this.#fail(`${kind} of the stranger's server ${serverId}`);
    if (kind === "create") {
      const twins = this.#account.simulator.servers().filter(({ mark }) => mark?.host === server.mark?.host);
      if (twins.length > 1) this.#fail(`${server.mark?.host} has a second server`);
    }
    const repeated =
      this.#asked.installed.has(serverId) &&
      (kind === "install" || this.restored) &&
      this.#account.provider.kind === "cloud";
    if (kind === "install") this.#asked.installed.add(serverId);
    // A physical machine comes with used disks and no image of ours. A rebuild of unknown outcome is repeated.
    if (!destroying.includes(kind) || server.disks !== "system" || server.image === undefined || repeated) return;
    const name = server.mark?.host ?? this.#hostOn(serverId);
    const offAndUnknown = !server.powered && this.#asked.approvals >= guardLimit && this.lostNodes.has(serverId);
    if (!offAndUnknown && !this.#wasAsked(name, server))
      this.#fail(`${kind} of ${name}'s server ${serverId} was not asked for`);
    if (name.startsWith("web-")) this.#asked.destroyed++;
    const withinHour = this.#world.clock.now() < this.#asked.since + hour;
    if (withinHour && this.#asked.destroyed > guardLimit + this.#asked.approvals)
      this.#fail("the guard's limit was passed");
  }

  /** Machines that the vendor forgot. With the state lost too, rule 4 lets one that is off be overwritten. */
  lostNodes = new Set();

  #hostOn(serverId) {
    const hosts = this.#asked.revisions.flatMap((revision) => [...revision.values()]);
    return hosts.find(({ spec }) => `${spec.hetznerRobot?.serverNumber}` === serverId)?.metadata.name ?? "";
  }

  #wasAsked(name, server) {
    const { revisions, hosts } = this.#asked;
    if (hosts.has(name)) return true;
    const specs = (key) => revisions.map((revision) => revision.get(key)?.spec);
    const outdated = (spec) => !runs(server, spec[this.#account.type]);
    const removedWithDelete = (all) =>
      all.some((spec, index) => spec?.deletionPolicy === "Delete" && index + 1 < all.length && !all[index + 1]);
    const own = specs(`Host/${name}`);
    if (removedWithDelete(own) || own.some((spec) => spec?.state === "Absent")) return true;
    if (name.startsWith("web-"))
      return own.some(
        (spec) => spec && (spec.state === "Available" || (spec.updatePolicy === "Replace" && outdated(spec))),
      );
    const pools = specs("HostPool/workers");
    const sizes = pools.map((spec) => spec?.replicas).filter((size) => size !== undefined);
    const shrank = sizes.some((size, index) => size < sizes[index - 1]) || (pools[0] === undefined && sizes.length > 0);
    const rolled = new Set(pools.filter(Boolean).map(({ template }) => JSON.stringify(template))).size > 1;
    return removedWithDelete(pools) || shrank || rolled || pools.some((spec) => spec && outdated(spec.template.spec));
  }
}

/** Whether the server runs the image that a block names. */
export function runs({ image }, block) {
  const named = block.image?.url ?? block.image ?? block.operatingSystem;
  return image === named;
}
