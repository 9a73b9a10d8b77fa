import type { Gate, HostProvider, Listing, Provider, Secrets, Server } from "@hostwright/core";
import { connect, type Session, systemClock } from "@hostwright/engine";
import { describeFault, fault, type Result, retryPolicies } from "@hostwright/errors";

export interface Described {
  readonly server: Server;
  readonly block: object;
}

const requestsAtOnce = 8;

const readOnly: Gate = {
  admit: ({ write, operation }) => (write ? fault("Conflict", operation, "an import writes nothing") : undefined),
  report: () => {},
};

export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  const words = describeFault(result.fault).replace(/\.$/, "");
  const { passes, advice } = retryPolicies[result.fault.class];
  throw new Error(`cannot read the account: ${words}. ${passes ? "Try again later." : advice}`);
}

export async function describeAll(session: Session, servers: readonly Server[]): Promise<Described[]> {
  const described: Described[] = [];
  for (let start = 0; start < servers.length; start += requestsAtOnce) {
    const batch = servers.slice(start, start + requestsAtOnce);
    const describe = async (server: Server): Promise<Described> => ({
      server,
      block: unwrap(await session.describe(server)),
    });
    described.push(...(await Promise.all(batch.map(describe))));
  }
  return described;
}

interface AccountOf {
  readonly provider: Provider;
  readonly hostProvider: HostProvider;
}

export async function withSession<T>(
  { provider, hostProvider }: AccountOf,
  secrets: Secrets,
  work: (session: Session, listing: Listing) => Promise<T>,
): Promise<T> {
  const { name } = hostProvider.spec.secretRef;
  const secret = secrets.get(name);
  if (!secret) {
    const keys = provider.secretKeys.filter(({ required }) => required).map(({ key }) => key);
    throw new Error(`there is no secret ${name}. Make ${secrets.locate(name)} with these keys: ${keys.join(", ")}.`);
  }
  const session = unwrap(await connect({ clock: systemClock }, provider, hostProvider, { secret, gate: readOnly }));
  try {
    return await work(session, unwrap(await session.list()));
  } finally {
    await session.close();
  }
}

export function listAccount(account: AccountOf, secrets: Secrets): Promise<readonly Server[]> {
  return withSession(account, secrets, async (_session, { servers }) => servers);
}
