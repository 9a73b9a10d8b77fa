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
import { fail, fault, messageOf, type Result } from "@hostwright/errors";
import type { Ports } from "../ports.ts";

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
  { secret, gate }: { secret: Secret; gate: Gate },
): Promise<Result<Session>> {
  const settings = hostProvider.spec[provider.type] as object | undefined;
  const { requestTimeoutMs } = timingOf(hostProvider, provider);
  try {
    return await provider.connect({ secret, settings, clock, gate, requestTimeoutMs, transport });
  } catch (error) {
    return fail(fault("Credentials", "connect", messageOf(error)));
  }
}
