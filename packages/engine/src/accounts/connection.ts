import {
  type CloudSession,
  digest,
  type Gate,
  type HostProvider,
  type PhysicalSession,
  type Provider,
  type Secret,
  timingOf,
} from "@hostwright/core";
import { fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import type { Ports } from "../ports.ts";
import { discreet } from "../secrecy/discreet.ts";
import type { SecretData } from "../secrecy/secret-data.ts";

export type Session = CloudSession | PhysicalSession;

/** What tells one credential from another. A trailing newline does not. */
export function credentialOf(provider: Provider, secret: Secret): string {
  const trimmed = Object.entries(secret).map(([key, value]) => [key, value.trim()]);
  return digest(provider.type, [
    secret.endpoint?.trim(),
    provider.credentialOf?.(secret) ?? Object.fromEntries(trimmed),
  ]);
}

export async function connect(
  { clock, transport }: Pick<Ports, "clock" | "transport">,
  provider: Provider,
  hostProvider: HostProvider,
  { secret, gate, secretData }: { secret: Secret; gate: Gate; secretData?: SecretData },
): Promise<Result<Session>> {
  const settings = hostProvider.spec[provider.type] as object | undefined;
  const { requestTimeoutMs } = timingOf(hostProvider, provider);
  try {
    const session = await provider.connect({ secret, settings, clock, gate, requestTimeoutMs, transport });
    return session.ok && secretData ? ok(discreet(session.value, secretData)) : session;
  } catch (error) {
    return fail(fault("Credentials", "connect", messageOf(error)));
  }
}
