// Checks of the request alone. A request never changes, so each failure here is a denial.
import { isIP } from "node:net";
import {
  bootstrapPrefix,
  bootstrappersGroup,
  type Claims,
  nodePrefix,
  nodesGroup,
  type Policy,
  type SigningRequest,
  servingSigner,
} from "./facts.ts";
import { deny, type Finding, quote } from "./finding.ts";

const strongCurves = ["prime256v1", "secp384r1", "secp521r1"];
const leastRsaBits = 2048;

function checkRequester({ username, groups }: SigningRequest, serving: boolean): Finding | undefined {
  const isNode = username.startsWith(nodePrefix) && username !== nodePrefix;
  if (serving && !isNode) return deny("WrongRequester", `the requester ${quote(username)} is not a node`);
  if (!isNode && !username.startsWith(bootstrapPrefix))
    return deny("WrongRequester", `the requester ${quote(username)} is neither a node nor a bootstrap token`);
  const missing = [isNode ? nodesGroup : bootstrappersGroup, "system:authenticated"].find((g) => !groups.includes(g));
  return missing ? deny("WrongGroups", `the requester ${quote(username)} is not in the group ${missing}`) : undefined;
}

function checkSignature({ signature }: Claims): Finding | undefined {
  if (signature === "valid") return undefined;
  if (signature === "invalid") return deny("BadSignature", "the request is not signed by its own key");
  return deny("BadSignature", `the signature algorithm ${quote(signature.unsupported)} is not accepted`);
}

function checkSubject({ commonNames, organizations }: Claims, nodeName: string): Finding | undefined {
  const expected = nodePrefix + nodeName;
  if (commonNames.length !== 1 || commonNames[0] !== expected)
    return deny("WrongCommonName", `the common name is ${quote(commonNames)}, and must be only ${quote(expected)}`);
  if (organizations.length !== 1 || organizations[0] !== nodesGroup)
    return deny("WrongOrganization", `the organization is ${quote(organizations)}, and must be only "${nodesGroup}"`);
  return undefined;
}

function checkUsages({ usages }: SigningRequest, serving: boolean): Finding | undefined {
  const needed = ["digital signature", serving ? "server auth" : "client auth"];
  // Kubelets add "key encipherment" for RSA keys only.
  const extra = usages.find((usage) => !needed.includes(usage) && usage !== "key encipherment");
  if (extra !== undefined) return deny("WrongUsages", `the usage ${quote(extra)} is not allowed`);
  const missing = needed.find((usage) => !usages.includes(usage));
  return missing ? deny("WrongUsages", `the usage ${quote(missing)} is missing`) : undefined;
}

function canNameHost({ kind, value }: Claims["altNames"][number]): boolean {
  return kind === "DNS" ? /^[\w.-]+$/.test(value) : kind === "IP" && isIP(value) !== 0;
}

function checkAltNames({ altNames }: Claims, serving: boolean): Finding | undefined {
  if (serving && altNames.length === 0) return deny("NoAltNames", "the request names no DNS name or IP address");
  const name = altNames.find((altName) => !serving || !canNameHost(altName));
  return (
    name &&
    deny(
      "ForbiddenAltName",
      `a ${serving ? "serving" : "client"} certificate may not carry the ${name.kind} name ${quote(name.value)}`,
    )
  );
}

function checkKey({ key: { type, bits = 0, curve = "" }, isCA }: Claims): Finding | undefined {
  if (isCA) return deny("AuthorityRequested", "the request asks for a CA certificate");
  if (type === "ed25519" || (type === "rsa" && bits >= leastRsaBits) || strongCurves.includes(curve)) return undefined;
  return deny("WeakKey", `the key (${type} ${curve || bits}) is not RSA 2048 or more, P-256, P-384, P-521 or Ed25519`);
}

function checkLifetime({ expirationSeconds = 0 }: SigningRequest, { maxLifetimeSeconds }: Policy): Finding | undefined {
  if (expirationSeconds <= maxLifetimeSeconds) return undefined;
  return deny("LifetimeTooLong", `the lifetime of ${expirationSeconds}s is over the limit of ${maxLifetimeSeconds}s`);
}

export function checkRequest(
  request: SigningRequest,
  claims: Claims,
  nodeName: string,
  policy: Policy,
): Finding | undefined {
  const serving = request.signerName === servingSigner;
  return (
    checkRequester(request, serving) ??
    checkSignature(claims) ??
    checkSubject(claims, nodeName) ??
    checkUsages(request, serving) ??
    checkAltNames(claims, serving) ??
    checkKey(claims) ??
    checkLifetime(request, policy)
  );
}
