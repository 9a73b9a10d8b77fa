import type { Verb } from "./managed.ts";
import { invalid, limitExceeded, notFound, refuse } from "./refusal.ts";
import type { Balancer, HealthCheck, Service } from "./resources.ts";

const standardHttp = { cookie_name: "HCLBSTICKY", cookie_lifetime: 300, timeout_idle: 50, sticky_sessions: false };
const standardProbe = { domain: null, path: "/", response: "", status_codes: ["2??", "3??"], tls: false };

function within(field: string, value: unknown, least: number, most: number): number {
  if (typeof value === "number" && Number.isInteger(value) && least <= value && value <= most) return value;
  return invalid(field, `Must be between ${least} and ${most}.`);
}

function checkedHealthCheck({
  protocol = "",
  port,
  interval,
  timeout,
  retries,
  http,
}: Partial<HealthCheck>): HealthCheck {
  if (protocol !== "tcp" && protocol !== "http") invalid("health_check.protocol", "must be tcp or http");
  return {
    protocol,
    port: within("health_check.port", port, 1, 65_535),
    interval: within("health_check.interval", interval, 3, 60),
    timeout: within("health_check.timeout", timeout, 1, 60),
    retries: within("health_check.retries", retries, 1, 5),
    ...(protocol === "http" && { http: { ...standardProbe, ...http } }),
  };
}

/** The service as Hetzner stores and shows it, with its defaults filled in. */
function checkedService(request: Partial<Service>): Service {
  const { protocol = "", proxyprotocol = false } = request;
  if (!["tcp", "http", "https"].includes(protocol)) invalid("protocol", "must be tcp, http or https");
  const destination_port = within("destination_port", request.destination_port, 1, 65_535);
  const standardCheck = { protocol: "tcp", port: destination_port, interval: 15, timeout: 10, retries: 3 };
  const secure = protocol === "https" && { certificates: [], redirect_http: false };
  return {
    protocol,
    listen_port: within("listen_port", request.listen_port, 1, 65_535),
    destination_port,
    proxyprotocol,
    health_check: checkedHealthCheck(request.health_check ?? standardCheck),
    ...(protocol !== "tcp" && { http: { ...standardHttp, ...secure, ...request.http } }),
  };
}

export function newService({ services, type }: Balancer, request: Partial<Service>): Service {
  const service = checkedService(request);
  if (services.some(({ listen_port }) => listen_port === service.listen_port)) {
    refuse(412, "source_port_already_used", "the source port is already in use");
  }
  if (services.length >= type.max_services) limitExceeded("load_balancer_services_limit");
  return service;
}

function serviceAt({ services }: Balancer, { listen_port }: Partial<Service>): Service {
  return services.find((service) => service.listen_port === listen_port) ?? notFound("service");
}

export const addService: Verb<Balancer> = ({ body }, balancer) => {
  const service = newService(balancer, body);
  return () => balancer.services.push(service);
};

/** What the request leaves out stays as it is. */
export const updateService: Verb<Balancer> = ({ body }, balancer) => {
  const request: Partial<Service> = body;
  const old = serviceAt(balancer, request);
  const probe = { ...old.health_check.http, ...request.health_check?.http };
  const health_check = { ...old.health_check, ...request.health_check, http: probe };
  const service = checkedService({ ...old, ...request, health_check, http: { ...old.http, ...request.http } });
  return () => {
    balancer.services = balancer.services.map((other) => (other === old ? service : other));
  };
};

export const deleteService: Verb<Balancer> = ({ body }, balancer) => {
  const service = serviceAt(balancer, body);
  return () => {
    balancer.services = balancer.services.filter((other) => other !== service);
  };
};
