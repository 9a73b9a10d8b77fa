import {
  bindingOf,
  cancelRoll,
  fleetOf,
  type Host,
  type HostPool,
  hasSuccessor,
  isInRoll,
  isRemoved,
  joinRoll,
  matchesSelector,
  type Providers,
  type Resource,
  type RollRequest,
  recordOf,
  requestPrefix,
  rollWord,
  verbsOfCancel,
  want,
} from "@hostwright/core";
import type { Handler, Terminal } from "../../cli/app.ts";
import { plural, printable } from "../../cli/style.ts";
import { argumentOf } from "../../view/names.ts";
import { disksOf } from "../plan/fleet.ts";
import { someOf } from "../status/holds.ts";
import { meant } from "../status/names.ts";
import { parseSelector } from "../status/selector.ts";
import { ofKind } from "../status/stored.ts";
import { type ConfirmFlags, confirm } from "./confirm.ts";
import { type Petition, type RequestFlags, request } from "./desk.ts";
import { delayOf, rebootOne, replaceOne } from "./host-requests.ts";

type Verb = RollRequest["verb"];

interface RollFlags extends RequestFlags, ConfirmFlags {
  readonly selector?: string;
  readonly cancel?: boolean;
}

/** What a command line is about. */
interface Target {
  /** Undefined for a selector. */
  readonly named?: Host | HostPool;
  /** In the order in which a roll takes named hosts. */
  readonly hosts: readonly Host[];
  readonly words: string;
}

const namesShown = 10;

function namesOf(hosts: readonly Host[]): string {
  const names = hosts.map(({ metadata }) => metadata.name);
  return someOf(names, namesShown);
}

function targetOf(resources: readonly Resource[], name: string | undefined, selector: string): Target {
  const all = ofKind(resources, "Host");
  if (name !== undefined) {
    const named = meant(resources, name, ["Host"], ["HostPool"]);
    if (named.kind === "Host") return { named, hosts: [named], words: named.metadata.name };
    // A slip of the hand must not turn a request for one host into one for many.
    if (!name.includes("/")) throw new Error(`${name} is a pool. For all of its members, write ${argumentOf(named)}.`);
    return { named, hosts: all.filter(({ status }) => status?.pool === named.metadata.name), words: argumentOf(named) };
  }
  const wanted = parseSelector(selector);
  const matching = all.filter(({ metadata }) => matchesSelector(wanted, metadata.labels));
  const hosts = matching.filter(({ status }) => status?.pool === undefined);
  if (hosts.length > 0) return { hosts, words: `the hosts that match ${selector}` };
  const pool = matching[0]?.status?.pool;
  const hint = pool === undefined ? "" : ` A pool's members are rolled with their pool, as pool/${pool}.`;
  throw new Error(`no named host matches "${printable(selector)}".${hint}`);
}

/** What a cancel that no manager has seen yet is to take back. */
function cancelledOn({ metadata }: Resource): Verb[] {
  return verbsOfCancel(metadata.annotations?.[`${requestPrefix}cancel`] ?? "");
}

/** The host as it will be once a manager has seen the cancels that wait on it and on its pool. */
function afterCancels(host: Host, { named }: Target): Host {
  const record = recordOf(host);
  const patch = cancelRoll(record, [host, named ?? host].flatMap(cancelledOn));
  return patch && host.status ? { ...host, status: { ...host.status, record: { ...record, ...patch } } } : host;
}

function cancellation(verb: Verb, { named, hosts, words }: Target): Petition {
  const unseen = ({ metadata }: Resource): boolean => metadata.annotations?.[requestPrefix + verb] !== undefined;
  const asked = hosts.filter((host) => unseen(host) || cancelRoll(recordOf(host), [verb]));
  const going = hosts.filter((host) => verb === "replace" && hasSuccessor(recordOf(host)));
  const tooLate = going.length > 0 && `${namesOf(going)} will still be destroyed, since a successor is there already.`;
  if (tooLate && (named?.kind === "Host" || asked.length === 0)) throw new Error(tooLate);
  if (asked.length === 0 && !(named && unseen(named)))
    throw new Error(`no request to ${verb} ${printable(words)} is waiting.`);
  // The host that is out goes last, since the next in line would take its turn.
  const isOut = (host: Host): number => Number(recordOf(host).rolling !== undefined);
  const resources = named ? [named] : asked.toReversed().sort((a, b) => isOut(a) - isOut(b));
  return {
    requests: resources.map((resource) => ({
      resource,
      name: "cancel",
      word: [...new Set([...cancelledOn(resource), verb])].join("+"),
      withdraws: verb,
    })),
    inOrder: true,
    promise: `The request to ${verb} ${words} is cancelled. What was sent to a provider finishes.${tooLate ? ` ${tooLate}` : ""}`,
  };
}

function isEligible(verb: Verb, host: Host): boolean {
  const joins = typeof joinRoll(recordOf(host), { verb, request: "" }) !== "string";
  const stays =
    !isRemoved(host) && (host.status?.pool !== undefined || (host.spec.state ?? "Provisioned") === "Provisioned");
  return joins && stays && (verb === "replace" || host.status?.power !== "off");
}

function roll(verb: Verb, target: Target, resources: readonly Resource[]): Petition & { hosts: Host[] } {
  const { named, words } = target;
  const hosts = target.hosts.map((host) => afterCancels(host, target));
  // A second line would not wait for the host that the first has out.
  const inLine = named ? [] : hosts.filter(isInRoll);
  if (inLine.length > 0)
    throw new Error(`${namesOf(inLine)}: a roll is under way. Let it finish, or take it back with --cancel.`);
  if (named && isRemoved(named)) throw new Error(`${words} is being removed.`);
  const eligible = hosts.filter((host) => isEligible(verb, host));
  if (eligible.length === 0)
    throw new Error(`${printable(words)}: no host is in service and staying, so there is nothing to ${verb}.`);
  const left = hosts.filter((host) => !isEligible(verb, host));
  const delayed = eligible.filter((host) => delayOf(host, resources, verb));
  const done = verb === "reboot" ? "rebooted" : "replaced";
  const sentences = [
    named
      ? `${plural(eligible.length, "member")} of ${words} will be drained and ${done} within the pool's limits.`
      : `${namesOf(eligible)} will be drained and ${done}, one at a time.`,
    `That stops at the first that does not come back${verb === "replace" ? ", or that the guard holds" : ""}.`,
    named?.spec.paused && "It waits for as long as the pool is paused.",
    delayed[0] && `${namesOf(delayed)} will wait: ${delayOf(delayed[0], resources, verb)}.`,
    left.length > 0 && `Left out, as not running or going already: ${namesOf(left)}.`,
  ];
  const requests = named
    ? [{ resource: named, name: verb }]
    : eligible.map((resource) => ({ resource, name: verb, word: rollWord }));
  return { hosts: eligible, requests, inOrder: true, promise: sentences.filter(Boolean).join(" ") };
}

/** Shows every server that would be lost, and returns once a person has agreed to exactly those. */
async function confirmLosses(
  terminal: Terminal,
  flags: ConfirmFlags,
  hosts: readonly Host[],
  { resources, providers }: { readonly resources: readonly Resource[]; readonly providers: Providers },
): Promise<void> {
  const fleet = fleetOf(resources, providers);
  const losses = hosts.map((host) => {
    const record = recordOf(host);
    const { serverId, token } = bindingOf(record.state) ?? {};
    const wanted = want(host, record, fleet);
    const disks = wanted && disksOf(wanted, record);
    const loss = disks ? `erases ${disks} of server ${serverId}` : `deletes server ${serverId} with its disks`;
    return { token, line: printable(`  ${host.metadata.name}: ${loss} at ${host.spec.provider}`) };
  });
  const count = plural(hosts.length, "host");
  terminal.stdout.write(`Replacing ${count}:\n${losses.map(({ line }) => line).join("\n")}\n`);
  await confirm(terminal, flags, `Replace ${count}?`, losses);
}

function handler(verb: Verb): Handler<RollFlags, [string | undefined]> {
  return (app, flags, name) => {
    const { selector = "" } = flags;
    // An empty selector, as from an unset variable, would match every host.
    if (name === undefined ? selector.trim() === "" : flags.selector !== undefined)
      throw new Error("give one of a Host's name, pool/NAME, and a label selector with -l.");
    return request(app, flags, async (resources) => {
      const target = targetOf(resources, name, selector);
      const { named } = target;
      if (flags.cancel) return cancellation(verb, target);
      if (named?.kind === "Host")
        return verb === "reboot" ? rebootOne(named, resources) : replaceOne(app, flags, named, resources);
      const petition = roll(verb, target, resources);
      if (verb === "replace")
        await confirmLosses(app.terminal, flags, petition.hosts, { resources, providers: await app.providers() });
      return petition;
    });
  };
}

export const reboot = handler("reboot");
export const replace = handler("replace");
