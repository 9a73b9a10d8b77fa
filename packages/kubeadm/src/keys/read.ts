import { createHash, createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from "node:crypto";
import type { Secret } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { type Authority, authorities, type ClusterKeys, type KeyName, keyNames } from "./names.ts";

/** A parser's own words say nothing to an operator, and might quote a key. */
function parsed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

function privateKeyIn(keys: ClusterKeys, name: KeyName): KeyObject | string {
  if (keys[name].includes("ENCRYPTED")) return `${name} is encrypted, and kubeadm takes no passphrase`;
  const key = parsed(() => createPrivateKey(keys[name]));
  if (!key) return `${name} is not a private key in PEM`;
  const type = key.asymmetricKeyType;
  return type === "rsa" || type === "ec" ? key : `${name} is of type ${type}, and kubeadm takes only RSA and ECDSA`;
}

/** In a bundle, kubeadm signs with the first certificate. */
function authorityProblem(keys: ClusterKeys, name: Authority): string | undefined {
  const certificate = parsed(() => new X509Certificate(keys[`${name}.crt`]));
  if (!certificate) return `${name}.crt is not a certificate in PEM`;
  if (keys[`${name}.crt`].includes("PRIVATE KEY")) return `${name}.crt holds a private key, and it will be published`;
  if (!certificate.ca) return `${name}.crt is not an authority's certificate`;
  const key = privateKeyIn(keys, `${name}.key`);
  if (typeof key === "string") return key;
  return certificate.checkPrivateKey(key) ? undefined : `${name}.key is not the key of ${name}.crt`;
}

/** While the pair is rotated, sa.pub holds the old public key too. */
function serviceAccountProblem(keys: ClusterKeys): string | undefined {
  const key = privateKeyIn(keys, "sa.key");
  if (typeof key === "string") return key;
  const trusted = keys["sa.pub"].split(/(?=-----BEGIN )/).flatMap((pem) => parsed(() => createPublicKey(pem)) ?? []);
  if (trusted.length === 0) return "sa.pub is not a public key in PEM";
  const own = createPublicKey(key);
  const matches = trusted.some((one) => one.asymmetricKeyType === own.asymmetricKeyType && one.equals(own));
  return matches ? undefined : "sa.key is not the key of sa.pub";
}

function plainLines(text: string): string {
  return `${text.replaceAll("\r\n", "\n").trim()}\n`;
}

/** Checks a secret, and gives its eight keys with plain line ends. No message quotes the content. */
export function readKeys(secret: Secret): Result<ClusterKeys> {
  const refuse = (message: string): Result<never> => fail(fault("Credentials", "read the cluster's keys", message));
  const missing = keyNames.filter((name) => !secret[name]?.trim());
  if (missing.length > 0) return refuse(`${missing.join(", ")} ${missing.length > 1 ? "are" : "is"} missing`);
  const keys = Object.fromEntries(keyNames.map((name) => [name, plainLines(secret[name] ?? "")])) as ClusterKeys;
  const problems = [...authorities.map((name) => authorityProblem(keys, name)), serviceAccountProblem(keys)];
  return problems.some(Boolean) ? refuse(problems.filter(Boolean).join("; ")) : ok(keys);
}

/** The pin by which a joining host knows the cluster, as kubeadm takes it. */
export function caCertHash(keys: ClusterKeys): string {
  const key = new X509Certificate(keys["ca.crt"]).publicKey.export({ type: "spki", format: "der" });
  return `sha256:${createHash("sha256").update(key).digest("hex")}`;
}

export function authorityEnd(keys: ClusterKeys, name: Authority): number {
  return Date.parse(new X509Certificate(keys[`${name}.crt`]).validTo);
}
