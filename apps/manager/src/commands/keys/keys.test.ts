import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { keyFiles, makeKeys, readKeys } from "@hostwright/kubeadm";
import { openFileSecrets } from "@hostwright/store-sqlite";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { cloudSite, resource } from "../../../test/cloud-site.ts";
import { documents, hostwright, writeFiles } from "../../../test/command.ts";

const running = await makeKeys(Date.now());

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-keys-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const folder = join(dir, "state/secrets/main");
  return {
    dir,
    folder,
    keys: (...args) => hostwright(["keys", ...args, "--state", join(dir, "state")]),
    read() {
      const secrets = openFileSecrets(join(dir, "state/secrets"));
      secrets.close();
      return secrets.get("main");
    },
  };
}

function exported(cluster, keys = running) {
  const pairs = { ca: "ca", proxy: "front-proxy-ca", etcd: "etcd-ca", sa: "sa" };
  return Object.entries(pairs).map(([ending, name]) => ({
    kind: "Secret",
    metadata: { name: `${cluster}-${ending}`, namespace: "default" },
    data: { "tls.crt": btoa(keys[`${name}.crt`] ?? keys["sa.pub"]), "tls.key": btoa(keys[`${name}.key`]) },
  }));
}

test("new keys are for their owner's eyes, are marked as new, and are never overwritten", async () => {
  const { keys, read, folder } = scratch();
  const made = await keys("main");
  expect(made).toMatchObject({ status: 0, stdout: expect.not.stringContaining("BEGIN") });
  const first = read();
  expect([readKeys(first).ok, first.origin]).toEqual([true, "new"]);
  expect([folder, join(folder, "ca.key")].map((path) => statSync(path).mode & 0o77)).toEqual([0, 0]);
  expect(await keys("main")).toMatchObject({ status: 1, stderr: expect.stringContaining("exists, and is kept") });
  expect(read()).toEqual(first);
});

test("keys stay out of a repository that ignores nothing", async () => {
  const { keys, dir } = scratch();
  const git = (...args) => execFileSync("git", args, { cwd: dir, encoding: "utf8", stdio: "pipe" });
  git("init");
  writeFiles(dir, { "cluster.yaml": "" });
  expect((await keys("main")).status).toBe(0);
  expect(git("status", "--porcelain", "--untracked-files=all")).toBe("?? cluster.yaml\n");
});

test("a folder that cannot be read as a secret is kept too, and no draft is left", async () => {
  const { keys, dir, folder } = scratch();
  writeFiles(folder, { "ca.key": Buffer.of(0xff) });
  expect(await keys("main")).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot make") });
  expect([readdirSync(join(dir, "state/secrets")), readdirSync(folder)]).toEqual([["main"], ["ca.key"]]);
  expect((await keys("../main")).stderr).toContain("cannot name a secret");
});

test("a running cluster's keys come from its pki folder, and are not marked as new", async () => {
  const { keys, read, dir } = scratch();
  const pki = join(dir, "pki");
  writeFiles(pki, Object.fromEntries(Object.entries(keyFiles).map(([name, path]) => [path, running[name]])));
  rmSync(join(pki, "etcd/ca.key"));
  expect((await keys("main", "--from", pki)).stderr).toMatch(/cannot take the keys from .*etcd\/ca\.key/);
  writeFiles(pki, { "etcd/ca.key": running["ca.key"] });
  expect((await keys("main", "--from", pki)).stderr).toContain("etcd-ca.key is not the key of etcd-ca.crt");
  writeFiles(pki, { "etcd/ca.key": running["etcd-ca.key"] });
  expect((await keys("main", "--from", pki)).status).toBe(0);
  expect(read()).toEqual(running);
});

test("they also come from the Secrets of exactly one Cluster API cluster", async () => {
  const { keys, read, dir } = scratch();
  const from = (...items) => {
    writeFiles(dir, { "secrets.yaml": documents([{ kind: "List", items }]) });
    return keys("main", "--from", join(dir, "secrets.yaml"));
  };
  expect((await from(...exported("a").slice(1))).stderr).toContain("lacks one of the Secrets CLUSTER-ca, ");
  expect((await from(...exported("a"), ...exported("b"))).stderr).toContain("default/a and default/b; export");
  expect((await from(...exported("a", { ...running, "etcd-ca.key": "" }))).stderr).toContain("etcd-ca.key is missing");
  expect((await from(...exported("my-ca"), { kind: "Secret", metadata: { name: "my" }, data: {} })).status).toBe(0);
  expect(read()).toEqual(running);
});

test("a kubeconfig names the endpoint, and its certificate names the person and ends soon", async () => {
  const site = await cloudSite();
  const kubeadm = { version: "v1.34.3", keysSecretRef: { name: "keys" } };
  site.write(
    resource("HostCluster", "main", { endpoint: { address: "127.0.0.1:1" }, kubeadm }),
    resource("HostCluster", "other", { secretRef: { name: "other" } }),
  );
  await site.run("sync", site.inventory, "--timeout", "1s");
  const refusal = async (...args) => (await site.run("kubeconfig", ...args)).stderr;
  expect(await refusal("main")).toContain("keys/ does not exist");
  await site.run("keys", "keys");
  expect(await refusal("mian")).toContain('no HostCluster named "mian"');
  expect(await refusal("other")).toContain("has no `kubeadm`");
  expect(await refusal("main", "--duration", "31d")).toContain("at most 30d");
  expect(await refusal("main", "--user", "")).toContain("--user must be");

  const { clusters, users } = parse((await site.run("kubeconfig", "main", "--user", "ada", "--duration", "2h")).stdout);
  const certificate = new X509Certificate(atob(users[0].user["client-certificate-data"]));
  const authority = new X509Certificate(atob(clusters[0].cluster["certificate-authority-data"]));
  expect(clusters[0].cluster.server).toBe("https://127.0.0.1:1");
  expect(certificate.verify(authority.publicKey)).toBe(true);
  expect(certificate.subject).toBe("O=kubeadm:cluster-admins\nCN=ada");
  expect((Date.parse(certificate.validTo) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);
});
