// Checks of a well-formed request against its host. Facts lag and people amend them, so most failures here wait.
import { BlockList, isIP } from "node:net";
import {
  bootstrapPrefix,
  type Circumstances,
  type Claims,
  type HostAddress,
  type HostFacts,
  hourMs,
  type Provisioning,
  type SigningRequest,
} from "./facts.ts";
import { deny, type Finding, quote, wait } from "./finding.ts";

export interface Case extends Circumstances {
  readonly request: SigningRequest;
  readonly claims: Claims;
  readonly nodeName: string;
  readonly host: HostFacts;
}

/** The API server's clock stamps a request; the inventory's stamps a provisioning. */
const clockSkewMs = 60_000;
const defaultJoinWindowMs = 2 * hourMs;
const nodesUnknown = wait("NodesUnknown", "the cluster's Nodes are not known yet");

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 4 ? "ipv4" : "ipv6";
}

/** An entry that does not parse matches nothing. */
function addressSet(addresses: readonly HostAddress[]): BlockList {
  const set = new BlockList();
  for (const { address, prefix = "" } of addresses) {
    if (isIP(address)) set.addAddress(address, familyOf(address));
    const [, network = "", length] = /^(.+)\/(\d+)$/.exec(prefix) ?? [];
    const family = familyOf(network);
    if (isIP(network) && Number(length) <= (family === "ipv4" ? 32 : 128))
      set.addSubnet(network, Number(length), family);
  }
  return set;
}

function checkOwnership({ claims, host, nodeName }: Case): Finding | undefined {
  const names = new Set([nodeName, ...(host.dnsNames ?? [])].map((name) => name.toLowerCase()));
  const addresses = addressSet(host.addresses);
  for (const { kind, value } of claims.altNames) {
    if (kind === "DNS" && !names.has(value.toLowerCase()))
      return wait("UnknownName", `${quote(value)} is not a known name of host ${host.name}`);
    if (kind === "IP" && !addresses.check(value, familyOf(value)))
      return wait("UnknownAddress", `${value} is not a known address of host ${host.name}`);
  }
  return undefined;
}

function checkProviderID({ host, nodeName, nodes }: Case): Finding | undefined {
  if (host.providerIDs === "any") return undefined;
  if (host.providerIDs.length === 0) return wait("ServerUnknown", `host ${host.name} has no providerID yet`);
  const node = nodes.lookup(nodeName);
  if (node === "unknown") return nodesUnknown;
  if (node === "absent" || !node.providerID || host.providerIDs.includes(node.providerID)) return undefined;
  return wait(
    "ProviderIDMismatch",
    `Node ${nodeName} has the providerID ${quote(node.providerID)}, but host ${host.name} has ${quote(host.providerIDs)}`,
  );
}

export function checkServing(facts: Case): Finding | undefined {
  return checkProviderID(facts) ?? checkOwnership(facts);
}

function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}

function checkWindow({ request, host, approvals }: Case, provisioning: Provisioning): Finding | undefined {
  const { since, until = since + defaultJoinWindowMs } = provisioning;
  const filed = `the request was filed at ${timeOf(request.createdAt)}`;
  const opens = since - clockSkewMs;
  if (request.createdAt < opens)
    return deny("FiledTooEarly", `${filed}, before the provisioning of host ${host.name} began at ${timeOf(since)}`);
  if (request.createdAt > until)
    return wait("FiledTooLate", `${filed}, and host ${host.name} had until ${timeOf(until)} to join`);
  if (approvals.some((at) => at >= opens))
    return deny("TokenSpent", `${quote(request.username)} already got a certificate for host ${host.name}`);
  return undefined;
}

function checkNotJoined({ host, nodeName, nodes }: Case): Finding | undefined {
  if (host.joined) return wait("AlreadyJoined", `host ${host.name} has already joined`);
  const node = nodes.lookup(nodeName);
  if (node === "unknown") return nodesUnknown;
  return node === "absent" ? undefined : wait("NodeExists", `a Node named ${nodeName} already exists`);
}

/** For a first client certificate, which a bootstrap token asks for. */
export function checkJoin(facts: Case): Finding | undefined {
  const { name, provisioning } = facts.host;
  if (!provisioning) return wait("NotProvisioning", `host ${name} is not being provisioned`);
  if (!provisioning.tokenId) return wait("TokenUnknown", `host ${name} has no bootstrap token yet`);
  if (facts.request.username !== bootstrapPrefix + provisioning.tokenId)
    return deny("WrongToken", `${quote(facts.request.username)} is not the bootstrap token of host ${name}`);
  return checkWindow(facts, provisioning) ?? checkNotJoined(facts);
}

export function checkRate({ request, approvals, now, policy }: Case): Finding | undefined {
  const recent = approvals.filter((at) => at > now - hourMs);
  if (recent.length < policy.maxApprovalsPerHour) return undefined;
  return {
    ...wait("TooManyRequests", `${quote(request.username)} is at its limit of ${policy.maxApprovalsPerHour} an hour`),
    until: Math.min(...recent) + hourMs,
  };
}
