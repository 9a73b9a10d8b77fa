import {
  byType,
  type Change,
  type CloudSession,
  type Content,
  differences,
  digest,
  type Effect,
  type Goal,
  type Machine,
  type NodeSpec,
  type Outcome,
  type PhysicalProvider,
  type PhysicalSession,
  type Provider,
  type Providers,
  type Server,
  type ServerTask,
} from "@hostwright/core";
import { ok } from "@hostwright/errors";
import { SupposedObjects, type SupposedUser, standInKinds } from "./supposed-objects.ts";

interface Details {
  /** The block that the server was last brought in step with. */
  readonly block?: object;
  readonly content: Content;
  readonly node?: NodeSpec;
  readonly inspected?: boolean;
}

export type Supposed = Server<Details>;

const scheme = "supposed://";
const results: Readonly<Partial<Record<Goal, Content>>> = { adopt: "installed", install: "installed", wipe: "clean" };

function detailsOf({ server }: Pick<Machine, "server">): Details {
  return server.details as Details;
}

function hasReached(goal: Goal, machine: Pick<Machine, "server">): boolean {
  const { content, inspected = false } = detailsOf(machine);
  if (goal === "release" || goal === "abandon") return !machine.server.mark;
  if (goal === "inspect") return inspected || content === "installed";
  return (results[goal] ?? content) === content;
}

function runsSystem(server: Supposed | undefined): boolean {
  return server?.details.content === "installed";
}

function effectOf({ fields }: Provider, field: string): Effect | undefined {
  return (fields as Readonly<Record<string, Effect>>)[field];
}

function diffOf(provider: Provider, machine: Machine): Change[] {
  const { block = machine.host.spec } = detailsOf(machine);
  return differences({ ...block }, { ...machine.host.spec }).flatMap(({ field, from, to }) => {
    const effect = effectOf(provider, field);
    return effect === "inPlace" || effect === "reboot" || effect === "service" ? [{ field, from, to, effect }] : [];
  });
}

function isServiceDue(provider: Provider, machine: Machine): boolean {
  return diffOf(provider, machine).some(({ effect }) => effect === "service");
}

export function machineId(provider: PhysicalProvider, block: object): string {
  const identity = Object.entries(block).filter(([field]) => effectOf(provider, field) === "identity");
  return provider.locate?.(block) ?? digest("", Object.fromEntries(identity));
}

/** Accounts in which every request succeeds at once. They stand in for the vendors in an offline plan. */
export class SupposedAccounts {
  readonly #accounts = new Map<string, Map<string, Supposed>>();
  readonly #objects = new Map<string, SupposedObjects>();
  #created = 0;
  #addressed = 0;

  /** A server that is there before Hostwright comes. */
  add(account: string, id: string, name: string, content: Content): void {
    const servers = this.#serversOf(account);
    if (!servers.has(id)) servers.set(id, { ...serverOf(id, name, ++this.#addressed), details: { content } });
  }

  objectsOf(account: string): SupposedObjects {
    const objects = this.#objects.get(account) ?? new SupposedObjects();
    this.#objects.set(account, objects);
    return objects;
  }

  systemOf(providerID: string): Supposed | undefined {
    const id = providerID.slice(scheme.length);
    return [...this.#accounts.values()].map((servers) => servers.get(id)).find(runsSystem);
  }

  systems(): Supposed[] {
    return [...this.#accounts.values()].flatMap((servers) => [...servers.values()].filter(runsSystem));
  }

  /** The real providers' schemas and field tables, with these accounts behind them. A secret's `account` picks one. */
  standInFor(providers: Providers): Providers {
    return byType([...providers.values()].map((provider) => this.#standIn(provider)));
  }

  #serversOf(account: string): Map<string, Supposed> {
    const servers = this.#accounts.get(account) ?? new Map<string, Supposed>();
    this.#accounts.set(account, servers);
    return servers;
  }

  #standIn(real: Provider): Provider {
    const { check, secretsOf, secretIdentities, credentialOf, lostWith, hourlyLimits, ...pure } = real;
    const common = {
      consistentListing: true,
      diff: (machine: Machine) => diffOf(real, machine),
      connect: async ({ secret }: Parameters<Provider["connect"]>[0]) => ok(this.#session(secret.account ?? "", real)),
    };
    if (pure.kind === "cloud") return { ...pure, ...common, objects: standInKinds(pure) };
    return {
      ...pure,
      ...common,
      enrols: false,
      preflight: undefined,
      locate: (spec) => machineId(pure, spec),
      assess: (machine) => ({ content: detailsOf(machine).content }),
      nextMove({ goal, ...machine }) {
        if (hasReached(goal, machine) && !(goal === "wipe" && isServiceDue(real, machine))) return { kind: "done" };
        return { kind: "step", step: goal, summary: goal, destructive: goal !== "adopt" };
      },
      nextServiceMove: ({ goal }) =>
        goal === "service" ? { kind: "step", step: "adopt", summary: goal, destructive: true } : { kind: "done" },
    };
  }

  #session(account: string, provider: Provider): CloudSession & PhysicalSession {
    const servers = this.#serversOf(account);
    const put = async (server: Supposed): Promise<Outcome> => {
      servers.set(server.id, server);
      return { kind: "accepted", server };
    };
    const change = ({ server, host }: ServerTask, changes: Partial<Supposed>, content?: Content): Promise<Outcome> =>
      put({
        ...server,
        ...changes,
        details: { block: host.spec, node: host.common.node, content: content ?? detailsOf({ server }).content },
      });
    const users = (): SupposedUser[] =>
      [...servers.values()].flatMap(({ id, details: { block } }) => (block ? { serverId: id, block } : []));
    return {
      objects: provider.kind === "cloud" ? this.objectsOf(account).sessions(provider, users) : undefined,
      list: async () => ok({ servers: [...servers.values()] }),
      async read(id) {
        const server = servers.get(id);
        return ok(server ? { kind: "present", server } : { kind: "gone" });
      },
      create: ({ host, mark }) =>
        put({
          ...serverOf(`supposed-${++this.#created}`, host.hostname, ++this.#addressed),
          mark,
          details: { block: host.spec, node: host.common.node, content: "installed" },
        }),
      async delete({ server }) {
        servers.delete(server.id);
        return { kind: "accepted" };
      },
      mark: (task) => change(task, { mark: task.mark }),
      unmark: (task) => change(task, { mark: undefined }),
      power: (task, on) => change(task, { power: on ? "on" : "off" }),
      reboot: (task) => change(task, {}),
      update: (task) => change(task, {}),
      perform(task, goal) {
        if (goal === "inspect") return put({ ...task.server, details: { ...detailsOf(task), inspected: true } });
        const content = results[goal as Goal];
        return change(task, { mark: content && task.mark, name: task.host.hostname }, content ?? "unknown");
      },
      describe: async () => ok({}),
      async close() {},
    };
  }
}

/** A balancer tells servers apart by their addresses, so each has its own, from a range that no inventory uses. */
function serverOf(id: string, name: string, number: number): Supposed {
  return {
    id,
    name,
    state: "settled",
    status: "running",
    power: "on",
    addresses: [{ type: "InternalIP", address: `240.${number >> 16}.${(number >> 8) & 255}.${number & 255}` }],
    providerID: scheme + id,
    details: { content: "unknown" },
  };
}
