import { canonical, type Gate, type Subject, type Wanted } from "@hostwright/core";
import { connect, type Session } from "@hostwright/engine";
import { describeFault, fault } from "@hostwright/errors";
import type { DryPorts } from "../../runtime/dry-run.ts";
import { groupBy, someOf } from "../status/holds.ts";

const readsOnly: Gate = {
  admit: ({ write, operation }) => (write ? fault("Conflict", operation, "a plan writes nothing") : undefined),
  report() {},
};

async function verifyEach(session: Session, subjects: readonly Subject[]): Promise<string[]> {
  const failed: { name: string; message: string }[] = [];
  for (const alike of groupBy(subjects, ({ spec }) => canonical(spec)).values()) {
    const verified = alike[0] && (await session.verify?.(alike[0]));
    if (!verified || verified.ok) continue;
    const message = describeFault(verified.fault);
    for (const { name } of alike) failed.push({ name, message });
    // Any other fault is the account's, and would be the answer to every further question.
    if (verified.fault.class !== "InvalidSpec" && verified.fault.class !== "Capacity") break;
  }
  return [...groupBy(failed, ({ message }) => message)].map(
    ([message, hosts]) =>
      `${someOf(
        hosts.map(({ name }) => name),
        5,
      )}: ${message}`,
  );
}

async function verifyAt(ports: DryPorts, hosts: readonly Wanted[]): Promise<string[]> {
  const [first] = hosts;
  const secret = first && ports.secrets.get(first.hostProvider.spec.secretRef.name);
  if (!secret) return [];
  const session = await connect(ports, first.provider, first.hostProvider, { secret, gate: readsOnly });
  if (!session.ok) return [`HostProvider ${first.hostProvider.metadata.name}: ${describeFault(session.fault)}`];
  return verifyEach(
    session.value,
    hosts.map(({ subject }) => subject),
  ).finally(() => session.value.close());
}

/** Asks the providers whether the types, images and sizes of these hosts exist, once for each distinct spec. */
export async function verifySpecs(ports: DryPorts, hosts: readonly Wanted[]): Promise<string[]> {
  const accounts = groupBy(hosts, ({ spec }) => spec.provider).values();
  return (await Promise.all([...accounts].map((atProvider) => verifyAt(ports, atProvider)))).flat();
}
