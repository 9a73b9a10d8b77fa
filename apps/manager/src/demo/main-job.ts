import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatDuration, type Host, hour, type Resource, requestPrefix, second } from "@hostwright/core";
import type { Engine, Progress, Report } from "@hostwright/engine";
import { openSqliteStore } from "@hostwright/store-sqlite";
import { type Deed, MemoryLeases } from "@hostwright/testkit";
import { plural } from "../cli/style.ts";
import { findings, phaseCounts } from "../commands/sync-report.ts";
import type { Narrator } from "./scenario.ts";
import { Site } from "./site.ts";

interface Sync {
  readonly progress: Progress;
  readonly hosts: readonly Host[];
  readonly summary: string;
  readonly findings: readonly string[];
  /** What it did to servers. */
  readonly deeds: readonly Deed[];
}

/** Simulated time, which is enough for the slowest vendor's limits in a small fleet. */
const patienceMs = 6 * hour;
const lookEveryMs = 5 * second;
const hostsShown = 12;

async function converge(site: Site, engine: Engine): Promise<Progress> {
  const deadline = site.clock.now() + patienceMs;
  do {
    await site.clock.advance(lookEveryMs);
    site.registerNodes(engine);
  } while (engine.overview.progress === "working" && site.clock.now() < deadline);
  return engine.overview.progress;
}

/** What `hostwright sync` does, with the state in `dir`. */
async function sync(
  site: Site,
  resources: readonly Resource[],
  dir: string,
  report: (news: Report) => void,
): Promise<Sync> {
  const { clock } = site;
  const before = { at: clock.now(), requests: site.requests, deeds: new Set(site.deeds) };
  const store = await openSqliteStore(dir);
  const leases = new MemoryLeases(clock).join();
  const engine = site.engineOn(store, { leases, report });
  try {
    await engine.start(() => store.apply(resources).then(() => true));
    const progress = await converge(site, engine);
    const views = engine.overview.hosts();
    const took = `${formatDuration(clock.now() - before.at)} of simulated time`;
    return {
      progress,
      hosts: views.map(({ host }) => host),
      summary: `${phaseCounts(views) || "no hosts"}, after ${took} and ${plural(site.requests - before.requests, "request")}`,
      findings: findings({ engine, leases }, (_style, text) => text),
      deeds: site.deeds.filter((deed) => !before.deeds.has(deed)),
    };
  } finally {
    let stopped = false;
    void engine.stop().finally(() => (stopped = true));
    await clock.advance(hour, () => stopped);
    await leases.close();
    await store.close();
  }
}

/** Follows one host through its phases, since the others take the same road. */
function follower({ clock }: Site, narrator: Narrator): (news: Report) => void {
  const startedAt = clock.now();
  const told = new Set<string>(["Connecting"]);
  let followed: string | undefined;
  return (news) => {
    if (news.kind === "defect") narrator.outcome(`No internal error occurs: ${news.error}`, false);
    if (news.kind !== "state" || news.about.kind !== "Host") return;
    followed ??= news.about.metadata.name;
    if (news.about.metadata.name !== followed || told.has(news.reason)) return;
    told.add(news.reason);
    narrator.quote(clock.now() - startedAt, followed, news.reason, news.message);
  };
}

function hostTable(hosts: readonly Host[]): string[] {
  const width = Math.max(...hosts.slice(0, hostsShown).map(({ metadata }) => metadata.name.length));
  const rows = hosts
    .slice(0, hostsShown)
    .map(
      ({ metadata, status }) =>
        `${metadata.name.padEnd(width)}  ${status?.phase?.padEnd(11)}  ${status?.providerID ?? ""}`,
    );
  return hosts.length > hostsShown ? [...rows, `and ${hosts.length - hostsShown} more`] : rows;
}

function bindings({ hosts }: Sync): string {
  const pairs = hosts.map(({ metadata, status }) => `${metadata.name} ${status?.serverId} ${status?.pool}`);
  return pairs.sort().join();
}

function describe({ findings, deeds }: Sync): string[] {
  const told = deeds.map(
    ({ kind, server }) => `${server.name}: ${kind === "edit" ? "its settings were sent again" : kind}`,
  );
  return [...findings, ...told.slice(0, hostsShown)];
}

/** What `hostwright approve` does for the machines that are held before their first install. */
async function approve(unknown: readonly Host[], dir: string): Promise<void> {
  const store = await openSqliteStore(dir);
  for (const host of unknown) await store.annotate(host, { [`${requestPrefix}approve`]: host.status?.hold?.id ?? "" });
  await store.close();
}

async function firstSync(site: Site, resources: readonly Resource[], dir: string, narrator: Narrator): Promise<Sync> {
  const follow = follower(site, narrator);
  const first = await sync(site, resources, dir, follow);
  const unknown = first.hosts.filter(({ status }) => status?.hold?.reason === "UnknownMachine");
  if (unknown.length === 0) return first;
  const held = new Set(unknown.map(({ status }) => status?.serverId));
  narrator.outcome(
    `It holds ${plural(unknown.length, "machine")} that may have data, and leaves the disks alone.`,
    !first.deeds.some(({ kind, serverId }) => held.has(serverId) && (kind === "wipe" || kind === "install")),
  );
  narrator.scene("A person runs `hostwright approve`, and syncs again.");
  await approve(unknown, dir);
  return sync(site, resources, dir, follow);
}

async function play(site: Site, resources: readonly Resource[], scratch: string, narrator: Narrator): Promise<void> {
  const state = join(scratch, "state");
  narrator.scene("A first sync.");
  const first = await firstSync(site, resources, state, narrator);
  narrator.list([...hostTable(first.hosts), ...first.findings]);
  narrator.outcome(`It converges: ${first.summary}.`, first.progress === "converged");
  if (first.progress !== "converged") {
    narrator.scene("The simulators sell only common types and images, and have no running servers to adopt.");
    return;
  }
  const sameFleet = (later: Sync): boolean => later.progress === "converged" && bindings(later) === bindings(first);

  narrator.scene("A second sync, by a new manager.");
  const again = await sync(site, resources, state, () => {});
  narrator.list(describe(again));
  narrator.outcome(`It changes nothing: ${again.summary}.`, sameFleet(again) && again.deeds.length === 0);

  narrator.scene("The state folder is deleted, and a third sync runs.");
  await rm(state, { recursive: true });
  const afresh = await sync(site, resources, state, () => {});
  narrator.list(describe(afresh));
  // Ironic never shows a BMC's password, so without a record it is sent again. That touches no machine.
  narrator.outcome(
    `Each host finds its server by the mark, and no machine is touched: ${afresh.summary}.`,
    sameFleet(afresh) && afresh.deeds.every(({ kind }) => kind === "edit"),
  );
}

/** Makes an inventory's fleet out of simulated hardware, and shows that it then stays as it is. */
export async function playMainJob(resources: readonly Resource[], narrator: Narrator): Promise<void> {
  const site = new Site(resources);
  narrator.scene(
    `The loader, the SQLite store, the engine and the providers are real. The hardware is simulated ` +
      `(${site.titles.join(", ") || "there is none"}), and so are the clock, the secrets and any cluster. ` +
      "No request leaves this process.",
  );
  const scratch = await mkdtemp(join(tmpdir(), "hostwright-demo-"));
  await play(site, resources, scratch, narrator).finally(() => rm(scratch, { recursive: true, force: true }));
}
