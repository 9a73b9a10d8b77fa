import { execFileSync } from "node:child_process";
import { createPrivateKey, generateKeyPairSync, X509Certificate } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { administrators, caCertHash, makeKeys, readKeys, signClient } from "../index.ts";

const hour = 3_600_000;
const now = Date.now();
const [keys, other] = await Promise.all([makeKeys(now), makeKeys(now)]);
const request = { authority: "ca", user: "ada", group: administrators, now, lifetimeMs: hour } as const;
const dir = mkdtempSync(join(tmpdir(), "keys-"));
afterAll(() => rmSync(dir, { recursive: true }));
const openssl = (line) => execFileSync("openssl", line.split(" "), { cwd: dir, encoding: "utf8", stdio: "pipe" });
const file = (name) => readFileSync(join(dir, name), "utf8");

function verifies(client) {
  writeFileSync(join(dir, "trusted"), client.ca);
  writeFileSync(join(dir, "client"), client.cert);
  return openssl("verify -purpose sslclient -CAfile trusted client");
}

test("new keys read back as they are, and each authority signs for itself alone", async () => {
  expect(readKeys(keys)).toEqual({ ok: true, value: keys });
  const client = await signClient(keys, request);
  expect(verifies(client)).toBe("client: OK\n");
  expect(() => verifies({ ...client, ca: keys["etcd-ca.crt"] })).toThrow();
  const certificate = new X509Certificate(client.cert);
  expect(certificate).toMatchObject({ subject: "O=kubeadm:cluster-admins\nCN=ada", ca: false });
  expect(certificate.checkPrivateKey(createPrivateKey(client.key))).toBe(true);
  expect(now + hour - Date.parse(certificate.validTo)).toBeLessThan(1000);
  expect(caCertHash(keys)).not.toBe(caCertHash(other));
});

test.each([
  ["RSA in PKCS#1", "genrsa -traditional -out key 2048", "RSA PRIVATE KEY"],
  ["P-384 in SEC 1", "ecparam -name secp384r1 -genkey -noout -out key", "EC PRIVATE KEY"],
])("a running cluster's %s signs, from a bundle with CRLF", async (_name, generate, label) => {
  openssl(generate);
  openssl("req -x509 -key key -subj /O=Zürich/CN=kubernetes -utf8 -days 1 -out crt");
  expect(file("key")).toContain(label);
  const windows = (text) => text.replaceAll("\n", "\r\n");
  const read = readKeys({ ...keys, "ca.crt": windows(file("crt") + other["ca.crt"]), "ca.key": windows(file("key")) });
  expect(read.value["ca.key"]).toBe(file("key"));
  const client = await signClient(read.value, { ...request, lifetimeMs: 48 * hour });
  expect(verifies(client)).toBe("client: OK\n");
  expect(client.expiresAt).toBe(Date.parse(new X509Certificate(file("crt")).validTo));
  await expect(signClient(read.value, { ...request, now: now + 48 * hour })).rejects.toThrow("ca.crt expired on");
});

test("a user's name stays one name", async () => {
  const client = await signClient(keys, { ...request, group: undefined, user: '#0a, O=system:masters+"\\' });
  expect(new X509Certificate(client.cert).toLegacyObject().subject).toEqual({ CN: '#0a, O=system:masters+"\\' });
});

const pkcs8 = { type: "pkcs8", format: "pem" } as const;
const locked = createPrivateKey(keys["ca.key"]).export({ ...pkcs8, cipher: "aes-256-cbc", passphrase: "word" });

test.each([
  [{ "sa.pub": undefined, "etcd-ca.key": " \n" }, "etcd-ca.key, sa.pub are missing"],
  [{ "ca.crt": "text" }, "ca.crt is not a certificate in PEM"],
  [{ "ca.key": keys["ca.key"].slice(0, 90) }, "ca.key is not a private key in PEM"],
  [{ "ca.key": locked }, "ca.key is encrypted, and kubeadm takes no passphrase"],
  [{ "ca.crt": keys["ca.crt"] + keys["ca.key"] }, "ca.crt holds a private key, and it will be published"],
  [{ "ca.crt": (await signClient(keys, request)).cert }, "ca.crt is not an authority's certificate"],
  [{ "etcd-ca.key": keys["sa.key"] }, "etcd-ca.key is not the key of etcd-ca.crt"],
  [
    { "ca.key": other["ca.key"], "sa.pub": other["sa.pub"] },
    "ca.key is not the key of ca.crt; sa.key is not the key of sa.pub",
  ],
  [{ "sa.key": keys["ca.key"] }, "sa.key is not the key of sa.pub"],
  [{ "sa.pub": "text" }, "sa.pub is not a public key in PEM"],
  [
    { "sa.key": generateKeyPairSync("ed25519").privateKey.export(pkcs8) },
    "sa.key is of type ed25519, and kubeadm takes only RSA and ECDSA",
  ],
])("a wrong secret is refused: %#", (change, message) => {
  expect(readKeys({ ...keys, ...change }).fault).toMatchObject({ class: "Credentials", message });
});

test("sa.pub may hold an older key first", () => {
  expect(readKeys({ ...keys, "sa.pub": other["sa.pub"] + keys["sa.pub"] }).ok).toBe(true);
});
