import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { apiVersion, type Host, type HostPool, type Resource, second } from "@hostwright/core";
import type { Injection } from "@hostwright/testkit";
import { type Account, hostOf } from "../fleet.ts";
import { count } from "../row.ts";

const hostsAnAccount = 100;
const poolSize = 10;

/** Each round removes an account's oldest host and adds one with a new name. Machines come round again. */
function hostsIn({ provider, simulator }: Account, round: number): Host[] {
  return count(hostsAnAccount).map((place) => {
    const number = round + place;
    const host = hostOf(provider, number, simulator.hostBlock(1 + (number % (2 * hostsAnAccount))));
    return { ...host, spec: { ...host.spec, deletionPolicy: "Delete" } };
  });
}

function poolIn({ provider, simulator }: Account, round: number): HostPool {
  const block = simulator.hostBlock(1, Math.floor(round / mishaps.length) % 2 === 0 ? "first" : "second");
  const template = { spec: { provider: provider.metadata.name, [provider.spec.type]: block } };
  return { apiVersion, kind: "HostPool", metadata: { name: "workers" }, spec: { replicas: poolSize, template } };
}

/** The first account also has a pool, which is rolled once in each cycle of mishaps. */
export function inventoryIn(accounts: readonly Account[], round: number): Resource[] {
  return accounts.flatMap((account, index) => [
    { ...account.provider, spec: { ...account.provider.spec, maxDestroy: 10_000, maxCreate: 10_000 } },
    ...hostsIn(account, round),
    ...(index === 0 ? [poolIn(account, round)] : []),
  ]);
}

export function serversWanted(accounts: readonly Account[]): number {
  return accounts.length * hostsAnAccount + poolSize;
}

type Mishap = (account: Account, repository: string) => void;

function outage(injection: Injection): Mishap {
  return ({ faults }) => {
    faults.inject(injection, { times: Infinity });
    setTimeout(() => faults.clear(), 8 * second);
  };
}

/** One strikes every account in each round. */
export const mishaps: readonly Mishap[] = [
  outage({ kind: "proxy", status: 502 }),
  ({ simulator }) => simulator.failNext("install", 1),
  ({ simulator }) => simulator.throttle(8 * second),
  ({ faults }) => faults.inject({ kind: "lost" }, { when: ({ method }) => method === "POST" }),
  ({ simulator }) => {
    const server = simulator.servers().findLast(({ powered, disks }) => powered && disks === "system");
    if (server) simulator.powerByHand(server.id, false);
  },
  outage({ kind: "unsent" }),
  (_account, repository) => writeFileSync(join(repository, "slip.yaml"), "kind: [Host\n"),
  ({ simulator }) => {
    const member = simulator.servers().find(({ mark }) => mark?.pool);
    if (member) simulator.vanish(member.id);
  },
  ({ faults }) => faults.inject({ kind: "stale" }, { times: 3 }),
  () => {},
];
