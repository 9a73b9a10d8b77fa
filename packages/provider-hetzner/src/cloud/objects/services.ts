import type { BalancerPort } from "@hostwright/core";
import { maybe, nullable } from "@hostwright/provider-kit";
import * as Type from "typebox";

const HealthCheck = Type.Object({
  protocol: Type.String(),
  port: Type.Integer(),
  interval: Type.Integer(),
  timeout: Type.Integer(),
  retries: Type.Integer(),
  http: maybe(Type.Object({ domain: nullable(Type.String()), path: Type.String() })),
});
type HealthCheck = Type.Static<typeof HealthCheck>;

export const Service = Type.Object({
  protocol: Type.String(),
  listen_port: Type.Integer(),
  destination_port: Type.Integer(),
  proxyprotocol: Type.Boolean(),
  health_check: HealthCheck,
});
export type Service = Type.Static<typeof Service>;

/** A dead target gets traffic for about 15 seconds. With Hetzner's defaults it would be 45. */
const timing = { interval: 5, timeout: 3, retries: 3 };

function pathOf({ protocol, http }: HealthCheck): string | undefined {
  return protocol === "http" ? (http?.path ?? "/") : undefined;
}

/** As the inventory would write it, with no default spelt out. */
export function portOf({
  listen_port: port,
  destination_port: targetPort,
  proxyprotocol,
  health_check,
}: Service): BalancerPort {
  const path = pathOf(health_check);
  const check = { ...(health_check.port !== targetPort && { port: health_check.port }), ...(path && { path }) };
  return {
    port,
    ...(targetPort !== port && { targetPort }),
    ...(proxyprotocol && { proxyProtocol: true }),
    ...(Object.keys(check).length > 0 && { healthCheck: check }),
  };
}

export function describeService(service: Service): string {
  const { protocol, listen_port, destination_port, proxyprotocol, health_check } = service;
  const [proxy, path] = [proxyprotocol ? " with the PROXY protocol" : "", pathOf(health_check) ?? ""];
  return `${protocol} ${listen_port} to ${destination_port}${proxy}, checked at ${health_check.port}${path}`;
}

/** What the inventory has no field for, such as a check's timing, stays as it is in `present`. */
export function wantedService(written: BalancerPort, present?: Service, adopted = false): Service {
  const inherited = adopted ? present : undefined;
  const before = inherited && portOf(inherited);
  const { port, targetPort = port, proxyProtocol = false } = { ...before, ...written };
  const { port: checkPort = targetPort, path } = { ...before?.healthCheck, ...written.healthCheck };
  const { http, ...settings } = { ...timing, ...present?.health_check };
  return {
    protocol: inherited?.protocol ?? "tcp",
    listen_port: port,
    destination_port: targetPort,
    proxyprotocol: proxyProtocol,
    health_check: {
      ...settings,
      protocol: path === undefined ? "tcp" : "http",
      port: checkPort,
      ...(path !== undefined && { http: { domain: null, ...http, path } }),
    },
  };
}
