import { canonical, type Gate, isUsable, keyOf, keyOfUse, type Replacing, type Wanted } from "@hostwright/core";
import { connect, type Session } from "@hostwright/engine";
import { describeFault, fault } from "@hostwright/errors";
import type { DryPorts } from "../../runtime/dry-run.ts";
import { groupBy } from "../../view/groups.ts";
import { someOf } from "../status/holds.ts";
import type { Decided } from "./host-items.ts";

const readsOnly: Gate = {
  admit: ({ write, operation }) => (write ? fault("Conflict", operation, "a plan writes nothing") : undefined),
  report() {},
};

interface Question {
  readonly wanted: Wanted;
  readonly replaces?: Replacing;
}

/** The provider cannot be asked about a network, firewall or group that the sync has yet to make. */
function withoutComing(wanted: Wanted): Wanted {
  const { provider, subject, objects } = wanted;
  const coming = new Set(objects.filter((object) => !isUsable(object)).map(keyOf));
  if (provider.kind !== "cloud" || coming.size === 0) return wanted;
  const uses = provider.uses?.(subject.spec).filter((use) => coming.has(keyOfUse(use))) ?? [];
  const fields = Object.entries(subject.spec).flatMap(([field, value]) => {
    const inside = uses.filter(({ path }) => path[0] === field).map(({ path }) => path[1]);
    if (inside.length === 0) return [[field, value]];
    return Array.isArray(value) ? [[field, value.filter((_, index) => !inside.includes(index))]] : [];
  });
  return { ...wanted, subject: { ...subject, spec: Object.fromEntries(fields) } };
}

/** A server that is rebuilt needs no stock, and one that is deleted first frees its quota. */
function questionOf({ wanted, server, purpose }: Decided): Question[] {
  const by = purpose?.operation;
  const replaces: Replacing | undefined = server && (by === "delete" || by === "rebuild") ? { server, by } : undefined;
  return wanted ? [{ wanted: withoutComing(wanted), replaces }] : [];
}

async function verifyEach(session: Session, questions: readonly Question[]): Promise<string[]> {
  const failed: { name: string; message: string }[] = [];
  for (const alike of groupBy(questions, ({ wanted, replaces }) =>
    canonical([wanted.subject.spec, replaces?.server.id]),
  ).values()) {
    const verified = alike[0] && (await session.verify?.(alike[0].wanted.subject, alike[0].replaces));
    if (!verified || verified.ok) continue;
    const message = describeFault(verified.fault);
    for (const { wanted } of alike) failed.push({ name: wanted.subject.name, message });
    // Any other fault is the account's, and would be the answer to every further question.
    if (!["InvalidSpec", "Capacity", "Quota", "Conflict"].includes(verified.fault.class)) break;
  }
  return [...groupBy(failed, ({ message }) => message)].map(
    ([message, hosts]) =>
      `${someOf(
        hosts.map(({ name }) => name),
        5,
      )}: ${message}`,
  );
}

async function verifyAt(ports: DryPorts, questions: readonly Question[]): Promise<string[]> {
  const first = questions[0]?.wanted;
  const secret = first && ports.secrets.get(first.hostProvider.spec.secretRef.name);
  if (!secret) return [];
  const session = await connect(ports, first.provider, first.hostProvider, { secret, gate: readsOnly });
  if (!session.ok) return [`HostProvider ${first.hostProvider.metadata.name}: ${describeFault(session.fault)}`];
  return verifyEach(session.value, questions).finally(() => session.value.close());
}

/** Asks the providers whether the types, images and sizes of these hosts exist, once for each distinct spec. */
export async function verifySpecs(ports: DryPorts, hosts: readonly Decided[]): Promise<string[]> {
  const accounts = groupBy(hosts.flatMap(questionOf), ({ wanted }) => wanted.spec.provider).values();
  return (await Promise.all([...accounts].map((atProvider) => verifyAt(ports, atProvider)))).flat();
}
