import {
  bootstrapPrefix,
  type Circumstances,
  clientSigner,
  type HostFacts,
  nodePrefix,
  type ParsedRequest,
  type Policy,
  type SigningRequest,
  servingSigner,
} from "./facts.ts";
import { deny, type Finding, notOurs, quote, wait } from "./finding.ts";
import { type Case, checkJoin, checkRate, checkServing } from "./host-checks.ts";
import { checkRequest } from "./request-checks.ts";

export interface Verdict extends Finding {
  /** The Node whose facts the verdict depends on. */
  readonly nodeName?: string;
  /** Set on every approval and denial. */
  readonly host?: HostFacts;
}

export function decidesSigner(policy: Policy, signerName: string): boolean {
  return (policy.serving && signerName === servingSigner) || (policy.client && signerName === clientSigner);
}

/** A node's request is that node's, whatever it claims. Anyone else's belongs to the node that it asks to be. */
function nodeNameOf({ username }: SigningRequest, parsed: ParsedRequest): string | undefined {
  const claimed = parsed.kind === "readable" ? parsed.claims.commonNames : [];
  return [username, ...claimed]
    .find((name) => name.startsWith(nodePrefix) && name !== nodePrefix)
    ?.slice(nodePrefix.length);
}

function checkHost(facts: Case, live: readonly HostFacts[]): Finding | undefined {
  const { request, host, nodeName } = facts;
  if (live.length === 0) return wait("HostDeleting", `host ${host.name} is being deleted`);
  if (live.length > 1)
    return wait("AmbiguousHost", `the hosts ${quote(live.map(({ name }) => name))} share the Node name ${nodeName}`);
  if (request.signerName === servingSigner) return checkServing(facts);
  // What is left otherwise is a renewal, and a node may always renew its own name.
  return request.username.startsWith(bootstrapPrefix) ? checkJoin(facts) : undefined;
}

function decideFor(
  nodeName: string,
  request: SigningRequest,
  parsed: ParsedRequest,
  circumstances: Circumstances,
): Verdict {
  const hosts = circumstances.hosts.lookup(nodeName);
  if (hosts === "unknown") return wait("HostsUnknown", `the host of Node ${quote(nodeName)} is not known yet`);
  const live = hosts.filter(({ deleting }) => !deleting);
  const host = live[0] ?? hosts[0];
  if (!host) return notOurs("UnmanagedNode", `no managed host has the Node name ${quote(nodeName)}`);
  if (parsed.kind === "unreadable") return { ...deny("Unreadable", parsed.reason), host };
  const facts = { ...circumstances, request, claims: parsed.claims, nodeName, host };
  const objection =
    checkRequest(request, parsed.claims, nodeName, circumstances.policy) ?? checkHost(facts, live) ?? checkRate(facts);
  if (objection) return { ...objection, host };
  return { kind: "approve", code: "HostVerified", reason: `the request matches host ${host.name}`, host };
}

/** Pure. `parsed` is what `parseRequest` made of `request.pem`. */
export function decide(request: SigningRequest, parsed: ParsedRequest, circumstances: Circumstances): Verdict {
  const { policy, now } = circumstances;
  if (!decidesSigner(policy, request.signerName))
    return notOurs("OtherSigner", `the signer ${quote(request.signerName)} is not decided here`);
  if (request.state !== "pending") return notOurs("AlreadyDecided", `the request is already ${request.state}`);
  const staleAt = request.createdAt + policy.maxAgeMs;
  if (now >= staleAt)
    return notOurs("Stale", `the request of ${new Date(request.createdAt).toISOString()} is too old to be awaited`);
  const nodeName = nodeNameOf(request, parsed);
  if (nodeName === undefined) return notOurs("NoNode", `the request of ${quote(request.username)} names no node`);
  const verdict = { ...decideFor(nodeName, request, parsed, circumstances), nodeName };
  return verdict.kind === "wait" ? { ...verdict, until: Math.min(verdict.until ?? staleAt, staleAt) } : verdict;
}
