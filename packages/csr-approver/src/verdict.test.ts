import { generateKeyPairSync } from "node:crypto";
import { describe, expect, test } from "vitest";
import { altNames, authority, forge, p256 } from "../test/forge.ts";
import { decide, defaultPolicy, kubeletRequest, parseRequest } from "./index.ts";

const now = Date.UTC(2027, 0, 1);
const minute = 60_000;
const host = {
  name: "web",
  dnsNames: ["Web-1.example.com"],
  addresses: [{ address: "10.0.0.1" }, { address: "2001:db8:0:1::1", prefix: "2001:db8:0:1::/64" }],
  providerIDs: ["hcloud://1"],
  provisioning: { since: now - 10 * minute, tokenId: "abcdef" },
};
const serving = await kubeletRequest({ nodeName: "web-1", addresses: ["10.0.0.1"], createdAt: now });
const join = await kubeletRequest({ kind: "client", nodeName: "web-1", tokenId: "abcdef", createdAt: now });
const renewal = await kubeletRequest({ kind: "client", nodeName: "web-1", createdAt: now });

async function judge(base, { request = {}, facts = {}, hosts = [{ ...host, ...facts }], node = "absent", ...rest }) {
  const filed = { ...base, ...request };
  return decide(filed, await parseRequest(filed.pem), {
    now,
    approvals: [],
    hosts: { lookup: (name) => (name === "web-1" ? hosts : []) },
    nodes: { lookup: () => node },
    ...rest,
    policy: { ...defaultPolicy, client: true, ...rest.policy },
  });
}

const asking = (request) => ({ request });
const forged = (forgery) => asking({ pem: forge(forgery) });
const clientForged = (forgery) => forged({ extensions: [], ...forgery });
const naming = (...names) => forged({ extensions: [[altNames(...names)]] });
const provisioning = (change) => ({ facts: { provisioning: { ...host.provisioning, ...change } } });
const rsa = (modulusLength) => ({
  keys: generateKeyPairSync("rsa", { modulusLength }),
  algorithm: ["1.2.840.113549.1.1.11", "sha256"],
});
const curve = (namedCurve) => ({ keys: generateKeyPairSync("ec", { namedCurve }) });
const weakRsa = rsa(1024);
const flood = { approvals: Array(100).fill(now - minute) };

function verdicts(base, rows) {
  test.each(rows)("%s", async (_, change, expected, words = "") => {
    const { kind, code, reason } = await judge(base, change);
    expect(kind === "approve" ? kind : `${kind} ${code}`).toBe(expected);
    expect(reason).toContain(words);
  });
}

// biome-ignore format: a table
describe("a serving request", () => verdicts(serving, [
  ["as a kubelet makes it", {}, "approve", "host web"],
  ["for another signer", asking({ signerName: "example.com/x" }), "notOurs OtherSigner", "example.com/x"],
  ["with serving turned off", { policy: { serving: false } }, "notOurs OtherSigner"],
  ["that is approved", asking({ state: "approved" }), "notOurs AlreadyDecided"],
  ["that is denied or failed", asking({ state: "closed" }), "notOurs AlreadyDecided"],
  ["from a user", asking({ username: "deployer" }), "deny WrongRequester", "deployer"],
  ["from a bootstrap token", asking({ username: join.username, groups: join.groups }), "deny WrongRequester"],
  ["from a node with no name", asking({ username: "system:node:" }), "deny WrongRequester"],
  ["from outside system:nodes", asking({ groups: ["system:authenticated"] }), "deny WrongGroups", "system:nodes"],
  ["that is not authenticated", asking({ groups: ["system:nodes"] }), "deny WrongGroups", "system:authenticated"],
  ["with two PEM blocks", asking({ pem: serving.pem + serving.pem }), "deny Unreadable"],
  ["of another PEM type", asking({ pem: serving.pem.replaceAll(" REQUEST", "") }), "deny Unreadable"],
  ["signed by another key", forged({ signer: p256() }), "deny BadSignature"],
  ["signed with SHA-1", forged({ algorithm: ["1.2.840.10045.4.1", "sha1"] }), "deny BadSignature", "10045.4.1"],
  ["that misnames its algorithm", forged({ algorithm: weakRsa.algorithm }), "deny BadSignature"],
  ["for another node", forged({ commonNames: ["system:node:db"] }), "deny WrongCommonName", "system:node:db"],
  ["with a second common name", forged({ commonNames: [serving.username, "x"] }), "deny WrongCommonName"],
  ["with another organization", forged({ organizations: ["acme"] }), "deny WrongOrganization", "acme"],
  ["with a second organization", forged({ organizations: ["system:nodes", "system:masters"] }), "deny WrongOrganization", "system:masters"],
  ["with key encipherment", asking({ usages: [...serving.usages, "key encipherment"] }), "approve"],
  ["with client auth too", asking({ usages: [...serving.usages, "client auth"] }), "deny WrongUsages", "client auth"],
  ["without server auth", asking({ usages: ["digital signature"] }), "deny WrongUsages", "server auth"],
  ["without names", forged({ extensions: [] }), "deny NoAltNames"],
  ["with an email address", naming({ dNSName: "web-1" }, { rfc822Name: "a@example.com" }), "deny ForbiddenAltName", "a@example.com"],
  ["with a URI", naming({ uniformResourceIdentifier: "spiffe://x" }), "deny ForbiddenAltName", "spiffe://x"],
  ["with a registered id", naming({ dNSName: "web-1" }, { registeredID: "1.2.3" }), "deny ForbiddenAltName"],
  ["with a network for an address", naming({ iPAddress: "10.0.0.1/8" }), "deny ForbiddenAltName"],
  ["with a wildcard", naming({ dNSName: "*.example.com" }), "deny ForbiddenAltName", "*.example.com"],
  ["for a CA", forged({ extensions: [[altNames({ dNSName: "web-1" }), authority]] }), "deny AuthorityRequested"],
  ["before the hosts are known", { hosts: "unknown" }, "wait HostsUnknown"],
  ["of an unmanaged node", { hosts: [] }, "notOurs UnmanagedNode", "web-1"],
  ["of an unmanaged node, malformed", { hosts: [], request: { pem: "" } }, "notOurs UnmanagedNode"],
  ["of an unmanaged node, for our name", asking({ username: "system:node:other" }), "notOurs UnmanagedNode"],
  ["that names no node", asking({ username: "deployer", pem: "" }), "notOurs NoNode"],
  ["of a name that two hosts share", { hosts: [host, { ...host, name: "twin" }] }, "wait AmbiguousHost", "twin"],
  ["of a deleted host's successor", { hosts: [{ ...host, addresses: [], deleting: true }, host] }, "approve"],
  ["with a declared name in another case", naming({ dNSName: "WEB-1.Example.com" }), "approve"],
  ["with a longer name", naming({ dNSName: "web-10" }), "wait UnknownName", "web-10"],
  ["with a name in a second extension request", forged({ extensions: [[altNames({ dNSName: "web-1" })], [altNames({ dNSName: "db" })]] }), "wait UnknownName", "db"],
  ["with an unknown address", naming({ iPAddress: "10.0.0.1" }, { iPAddress: "10.0.0.10" }), "wait UnknownAddress", "10.0.0.10"],
  ["before any address is known", { facts: { addresses: [] } }, "wait UnknownAddress"],
  ["inside the routed prefix", naming({ iPAddress: "2001:db8:0:1::beef" }), "approve"],
  ["beside the routed prefix", naming({ iPAddress: "2001:db8:0:2::1" }), "wait UnknownAddress"],
  ["with another spelling", { ...naming({ iPAddress: "fd00::a" }), facts: { addresses: [{ address: "FD00:0:0:0:0:0:0:000A" }] } }, "approve"],
  ["against addresses that do not parse", { facts: { addresses: [{ address: "", prefix: "10.0.0.0/" }, { address: "x", prefix: "10.0.0.0/99" }] } }, "wait UnknownAddress"],
  ["of a host being deleted", { facts: { deleting: true } }, "wait HostDeleting"],
  ["before the server is known", { facts: { providerIDs: [] } }, "wait ServerUnknown"],
  ["before the Nodes are known", { node: "unknown" }, "wait NodesUnknown"],
  ["of another server's Node", { node: { providerID: "hcloud://2" } }, "wait ProviderIDMismatch", "hcloud://2"],
  ["of this server's Node", { node: { providerID: "hcloud://1" } }, "approve"],
  ["of a Node without a providerID", { node: {} }, "approve"],
  ["with providerIDs unchecked", { node: { providerID: "k3s://a" }, facts: { providerIDs: "any" } }, "approve"],
  ["for the longest lifetime", asking({ expirationSeconds: 367 * 86_400 }), "approve"],
  ["for longer", asking({ expirationSeconds: 31_708_801 }), "deny LifetimeTooLong", "31708801"],
  ["with RSA 2048", forged(rsa(2048)), "approve"],
  ["with P-384", forged(curve("P-384")), "approve"],
  ["with Ed25519", forged({ keys: generateKeyPairSync("ed25519"), algorithm: ["1.3.101.112", null] }), "approve"],
  ["with RSA 1024", forged(weakRsa), "deny WeakKey", "1024"],
  ["with P-224", forged(curve("P-224")), "deny WeakKey", "secp224r1"],
  ["that is an hour old", { now: now + 60 * minute }, "notOurs Stale"],
  ["in a flood", flood, "wait TooManyRequests"],
  ["an hour after a flood", { approvals: Array(100).fill(now - 60 * minute) }, "approve"],
]));

// biome-ignore format: a table
describe("a first client request", () => verdicts(join, [
  ["as a kubelet makes it", {}, "approve"],
  ["under the default policy", { policy: defaultPolicy }, "notOurs OtherSigner"],
  ["for the general client signer", asking({ signerName: "kubernetes.io/kube-apiserver-client" }), "notOurs OtherSigner"],
  ["signed by another key", clientForged({ signer: p256() }), "deny BadSignature"],
  ["for system:masters", clientForged({ organizations: ["system:masters"] }), "deny WrongOrganization"],
  ["with a second common name", clientForged({ commonNames: ["admin", renewal.username] }), "deny WrongCommonName"],
  ["with an empty node name", clientForged({ commonNames: ["system:node:"] }), "notOurs NoNode"],
  ["with a DNS name", naming({ dNSName: "web-1" }), "deny ForbiddenAltName"],
  ["with a URI", naming({ uniformResourceIdentifier: "spiffe://x" }), "deny ForbiddenAltName"],
  ["with server auth", asking({ usages: serving.usages }), "deny WrongUsages", "server auth"],
  ["from a user", asking({ username: "deployer" }), "deny WrongRequester", "deployer"],
  ["from outside system:bootstrappers", asking({ groups: renewal.groups }), "deny WrongGroups"],
  ["with another host's token", asking({ username: "system:bootstrap:other1" }), "deny WrongToken", "other1"],
  ["before the token is known", provisioning({ tokenId: undefined }), "wait TokenUnknown"],
  ["of an unmanaged node", { hosts: [] }, "notOurs UnmanagedNode"],
  ["of a host that is not being provisioned", { facts: { provisioning: undefined } }, "wait NotProvisioning"],
  ["of a host that has joined", { facts: { joined: true } }, "wait AlreadyJoined"],
  ["while the old Node exists", { node: {} }, "wait NodeExists"],
  ["before the Nodes are known", { node: "unknown" }, "wait NodesUnknown"],
  ["from before the provisioning", provisioning({ since: now + 2 * minute }), "deny FiledTooEarly"],
  ["by a clock that is a little behind", provisioning({ since: now + 5000 }), "approve"],
  ["after two hours", provisioning({ since: now - 121 * minute }), "wait FiledTooLate"],
  ["after two hours of three", provisioning({ since: now - 121 * minute, until: now + 59 * minute }), "approve"],
  ["with a spent token", { approvals: [now - minute] }, "deny TokenSpent"],
  ["after a reinstall", { approvals: [now - 30 * minute] }, "approve"],
  ["for too long", asking({ expirationSeconds: 10 ** 9 }), "deny LifetimeTooLong"],
  ["with a weak key", clientForged(weakRsa), "deny WeakKey"],
]));

// biome-ignore format: a table
describe("a renewal", () => verdicts(renewal, [
  ["of a host in service", { facts: { provisioning: undefined, joined: true }, node: {}, approvals: [now] }, "approve"],
  ["for another node", clientForged({ commonNames: ["system:node:db"] }), "deny WrongCommonName"],
  ["of a host being deleted", { facts: { deleting: true } }, "wait HostDeleting"],
  ["of a host that is no longer managed", { hosts: [] }, "notOurs UnmanagedNode"],
  ["in a flood", flood, "wait TooManyRequests"],
]));

test("a reason is one short line, whatever the request holds", async () => {
  const { reason } = await judge(serving, naming({ dNSName: `a\n${"b".repeat(5000)}` }));
  expect(reason).toMatch(/^.{50,400}$/);
});
