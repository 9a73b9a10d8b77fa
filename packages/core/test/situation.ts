import { fault } from "@hostwright/errors";
import { byType } from "../src/contract/provider.ts";
import { identityFields, installFields, installHash } from "../src/diff.ts";
import { hour, minute } from "../src/duration.ts";
import { markKeysOf } from "../src/host/observe.ts";
import { emptyRecord } from "../src/host/record.ts";
import { inputsDigest } from "../src/host/retry.ts";
import { want } from "../src/host/wanted.ts";
import { markFormat, mintToken } from "../src/mark.ts";
import { finalizer, poolLabel, requestPrefix } from "../src/resources.ts";
import { subjectOf } from "../src/subject.ts";
import { cloud, metal } from "./providers.ts";

export const now = Date.parse("2027-01-15T12:00:00Z");
export const ago = (ms) => now - ms;

const entropy = "0123456789abcdef";
const token = mintToken(ago(48 * hour), entropy);
export const laterToken = mintToken(ago(hour), entropy);

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function overlay(under, over) {
  if (!isObject(under) || !isObject(over) || over === cloud || over === metal) return over;
  return { ...under, ...Object.fromEntries(Object.entries(over).map(([key, it]) => [key, overlay(under[key], it)])) };
}

/** Lays each value over the one before it, field by field. */
export function merge(...layers) {
  return layers.reduce(overlay);
}

/** The Host web-1 with its provider's example block, and these changes. */
export function described(provider, changes = {}) {
  const spec = merge({ provider: "main", [provider.type]: provider.example }, changes);
  return { provider, spec, subject: subjectOf("web-1", spec, provider, "prod") };
}

export function installedFrom(host) {
  return { hash: installHash(host, "salt"), fields: installFields(host, "salt") };
}

/** What web-1 has once server 7 is installed from the example block. */
function factsAt(provider, details) {
  const installed = installedFrom(described(provider));
  const mark = { format: markFormat, fleet: "prod", host: "web-1", token, hash: installed.hash };
  const running = { state: "settled", status: "running", power: "on", providerID: "stub://7", addresses: [] };
  return {
    binding: { provider: "main", identity: identityFields(described(provider)), serverId: "7", token },
    system: { origin: "installed", hostname: "web-1", installed },
    server: { id: "7", name: "web-1", mark, details, ...running },
  };
}

export const atCloud = factsAt(cloud, { size: "small" });
export const onMetal = factsAt(metal, { content: "installed" });

// What is seen of the server.
export const unmarked = { mark: undefined };
export const holding = (content, more) => ({ details: { content, ...more } });
export const inRescue = { setAside: "it is in rescue mode" };
export const broken = fault("OperationFailed", "stub", "it broke");

// What has happened before.
export const removed = { removed: true, spec: { deletionPolicy: "Delete" } };
export const asked = (request, value = "1") => ({ annotations: { [requestPrefix + request]: value } });
export const failed = (attempts, retryAt = now + minute) => ({ failure: { fault: broken, attempts, retryAt } });
export const held = (reason) => ({ consent: { hold: { id: "h1", reason, message: "" } } });
export const knownNode = { cluster: "main", uid: "n1", name: "web-1", joined: true };

function accountOf({ on, server, others = [], readAt = now, listedAt = now, unlisted, gone = {} }) {
  const usual = (on === cloud ? atCloud : onMetal).server;
  const servers = [...(server && !unlisted ? [server] : []), ...others].map((it) => merge(usual, it));
  const idsBy = (keysOf) =>
    new Map(
      servers.flatMap(keysOf).map((key) => [key, servers.filter((it) => keysOf(it).includes(key)).map(({ id }) => id)]),
    );
  const view = {
    listedAt,
    items: new Map(servers.map((it) => [it.id, { item: it, readAt }])),
    marked: idsBy(({ mark }) => (mark ? markKeysOf(mark) : [])),
    named: idsBy(({ name }) => [name]),
    gone: new Map(server || unlisted ? [] : [["7", { kind: "gone", ...gone }]]),
  };
  return { kind: "known", view };
}

function nodeOf({ node = "absent" }) {
  if (typeof node === "string") return { kind: node, reason: "the cluster does not answer" };
  const managed = { labels: {}, annotations: {}, taints: [] };
  const usual = { name: "web-1", uid: "n1", providerID: "stub://7", ready: true, cordonedByUs: false, managed };
  return { kind: "present", node: { ...usual, hooks: {}, ...node } };
}

const deletionOf = (isRemoved) => (isRemoved ? { deletionTimestamp: new Date(ago(minute)).toISOString() } : {});

function hostOf({ on, spec = {}, node, pool, removed, annotations, generation = 1 }) {
  const metadata = {
    name: "web-1",
    generation,
    annotations,
    labels: pool && on === cloud ? { [poolLabel]: "web" } : {},
    finalizers: spec.deletionPolicy === "Delete" ? [finalizer] : [],
    ...deletionOf(removed),
  };
  return { kind: "Host", metadata, spec: described(on, merge(node ? { node: { cluster: "main" } } : {}, spec)).spec };
}

function fleetOf({ on, providerCan, hostProvider, providerRemoved, pool, outOfCluster }, host) {
  const one = (name, spec, { metadata, status } = {}) =>
    new Map([[name, { metadata: { name, ...metadata }, spec, status }]]);
  const account = { type: on.type, fleet: "prod", secretRef: { name: "account" }, ...hostProvider };
  return {
    providers: byType([{ ...on, ...providerCan }]),
    hostProviders: one("main", account, { metadata: deletionOf(providerRemoved) }),
    clusters: one("main", {}, { status: { unavailable: outOfCluster } }),
    pools: pool ? one("web", { template: { spec: { provider: "main" } }, ...pool }) : new Map(),
    hosts: new Map([["web-1", host]]),
    objects: new Map(),
    addressPools: new Map(),
  };
}

/**
 * The `HostInput` of web-1 in a situation. Whatever the situation leaves out is as usual.
 *
 * - Wanted: `on` (the provider), `spec`, `removed`, `annotations`, `generation`, `pool`, `hostProvider`,
 *   `providerRemoved`, `providerCan`.
 * - Recorded: `state`, and the rest of the `record`.
 * - Seen: `server` (how it differs from the usual one; without it, there is none), `gone`, `unlisted`, `others`,
 *   `listedAt`, `readAt`, `account`, `node` (how it differs, "absent" or "unknown"), `missingSecret`, `soldOut`.
 * - Allowed: `grants`, and `outOfCluster`, the hosts that have their cluster's turn.
 */
export function inputOf(situation) {
  const { state, account, missingSecret, soldOut = [], grants, identityConflict, confirmed = true } = situation;
  const host = hostOf(situation);
  const fleet = fleetOf(situation, host);
  const secrets = { get: (name) => (name === missingSecret ? undefined : { value: "text" }), locate: (name) => name };
  const record = { ...emptyRecord, state, ...situation.record };
  // A failure is of the present spec, or it would be retried at once.
  const inputs = inputsDigest({ host, secrets, wanted: want(host, record, fleet) });
  return {
    host,
    record: record.failure ? merge(record, { failure: { inputs } }) : record,
    fleet,
    account: account ?? accountOf(situation),
    secrets,
    findNode: () => nodeOf(situation),
    identityConflict,
    obstacle: situation.obstacle,
    superseded: false,
    grants: { slot: true, poolTurn: true, clusterRoom: true, removal: "proceed", ...grants },
    soldOut: new Map(soldOut.map((placement) => [placement, now + minute])),
    checks: {},
    confirmed,
    atomicApply: true,
    now,
    clockStep: situation.clockStep,
    entropy,
  };
}
