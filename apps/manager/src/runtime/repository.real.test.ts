import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { apiVersion, byType } from "@hostwright/core";
import { eventually } from "@hostwright/lab/process";
import { repositoryTools, repositoryToolsAvailable } from "@hostwright/lab/repository-tools";
import { openFileSecrets, openSqliteStore } from "@hostwright/store-sqlite";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { commit, repository } from "../../../../packages/inventory/test/git.ts";
import { cloudSite } from "../../test/cloud-site.ts";
import { bundle, documents, hostwright, launch, writeFiles } from "../../test/command.ts";
import { workflow } from "../commands/init/workflow.ts";
import { builtInProviders } from "../providers.ts";
import { followerOf } from "./following.ts";
import { InventorySecrets } from "./inventory-secrets.ts";

const scaledTo = (replicas) =>
  documents([{ apiVersion, kind: "HostPool", metadata: { name: "web" }, spec: { replicas } }]);
const patching = (from) => `resources: [${from}]\npatches: [{path: size.yaml}]\n`;
const secret = (name, stringData) => documents([{ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData }]);

describe.skipIf(!repositoryToolsAvailable())("a repository as teams keep it", () => {
  let tools;
  let env;
  beforeAll(async () => {
    tools = await repositoryTools();
    env = { PATH: tools.PATH };
  });

  function manager(site, ...args) {
    const running = launch(["run", ...args, ...site.flags, "--metrics-address=0", "--web-address=off"], { env });
    onTestFinished(() => running.child.kill() && running.ended);
    return running;
  }

  test("the pull request job shows an overlay's replicas going from 3 to 0 as three deletions", async () => {
    const site = await cloudSite();
    site.write(site.pool("web", { replicas: 1 }));
    const dir = repository(join(site.dir, "repository"), {
      "base/fleet.yaml": readFileSync(join(site.inventory, "fleet.yaml")),
      "base/kustomization.yaml": "resources: [fleet.yaml]\n",
      "overlays/staging/kustomization.yaml": "resources: [../../base]\n",
      "overlays/prod/kustomization.yaml": patching("../staging"),
      "overlays/prod/size.yaml": scaledTo(3),
    });
    const BASE = commit(dir, {});
    commit(dir, { "overlays/prod/size.yaml": scaledTo(0) });

    const summary = join(site.dir, "summary.md");
    const steps = [...workflow.matchAll(/name: (?:Validate|Plan)\n.*?run: \|\n((?: {10}[^\n]*\n)+)/gs)];
    expect(steps).toHaveLength(2);
    for (const [, script] of steps) {
      const command = `hostwright() { "${process.execPath}" "${bundle()}" "$@"; }\n${script}`;
      execFileSync("bash", ["-ec", command], { cwd: dir, env: { ...env, BASE, GITHUB_STEP_SUMMARY: summary } });
    }
    const [, prod, staging] = readFileSync(summary, "utf8").split("Overlay:");
    expect(prod).toMatch(/overlays\/prod.*3 to delete/s);
    expect(staging).toMatch(/overlays\/staging.*No changes/s);
  });

  test("an overlay that is moved, or made from a plain folder, is compared with what it takes over from", async () => {
    const site = await cloudSite({ env });
    site.write(site.pool("web", { replicas: 3 }));
    const dir = repository(site.inventory, {});
    const plan = async (path, base) =>
      (await site.run("plan", dir, `--path=${path}`, `--base=${base}`, "--offline")).stdout;
    const overlay = (name, replicas) => ({
      [`${name}/kustomization.yaml`]: patching("../base"),
      [`${name}/size.yaml`]: scaledTo(replicas),
    });
    const plain = commit(dir, {});
    const fleet = readFileSync(join(dir, "fleet.yaml"));
    rmSync(join(dir, "fleet.yaml"));
    const base = { "base/fleet.yaml": fleet, "base/kustomization.yaml": "resources: [fleet.yaml]\n" };
    const first = commit(dir, { ...base, ...overlay("prod", 2) });
    expect(await plan("prod", plain)).toContain("Plan: 1 to delete");

    commit(dir, overlay("live", 1));
    expect(await plan("live", first)).toContain("Plan: 1 to create");
    rmSync(join(dir, "prod"), { recursive: true });
    expect(await plan("live", first)).toContain("Plan: 1 to delete");
  });

  test.each(["sync", "run"])("under %s, a first build that shrinks a pool waits for approval", async (command) => {
    const site = await cloudSite({ env });
    await site.sync(site.pool("web", { replicas: 3 }));
    writeFiles(site.inventory, { "kustomization.yaml": patching("fleet.yaml"), "size.yaml": scaledTo(1) });
    const sync = () => site.run("sync", site.inventory);
    expect(await sync()).toMatchObject({ status: 2, stderr: expect.stringContaining("removes HostPool/web") });

    // An approval is for the build that was shown.
    expect((await site.run("approve", "--yes", "--wait=0s")).stdout).toContain("FirstBuild");
    writeFiles(site.inventory, { "size.yaml": scaledTo(2) });
    if (command === "run") {
      const running = manager(site, site.inventory, "--interval=200ms");
      await eventually("the manager", () => running.stdout.includes("Managing"));
    } else expect((await sync()).status).toBe(2);
    expect(site.names()).toHaveLength(3);

    await site.run("approve", "--yes", "--wait=0s");
    if (command === "sync") expect((await sync()).status).toBe(0);
    await eventually("two members", () => site.names().length === 2);
    expect((await site.run("approve")).stdout).toBe("Nothing is held.\n");
    const { items } = JSON.parse((await site.run("history", "-o", "json")).stdout);
    const recorded = items.filter(({ reason }) => reason.startsWith("FirstBuild"));
    expect(recorded.map(({ action }) => action)).toEqual(["hold", "hold", "approve"]);

    writeFiles(site.inventory, { "size.yaml": scaledTo(1) });
    if (command === "sync") await sync();
    await eventually("a later change, which is not held", () => site.names().length === 1);
  });

  test("a first build that only adds is not held", async () => {
    const site = await cloudSite({ env });
    await site.sync(site.pool("web", { replicas: 1 }));
    writeFiles(site.inventory, { "kustomization.yaml": patching("fleet.yaml"), "size.yaml": scaledTo(2) });
    expect((await site.run("sync", site.inventory)).status).toBe(0);
    expect(site.names()).toHaveLength(2);
  });

  test("a generated ConfigMap's content shows in plans and rolls a pool, and its name does nothing", async () => {
    const site = await cloudSite({ env });
    const generating = (more = "") =>
      `resources: [fleet.yaml]\nconfigurations: [n.yaml]\nconfigMapGenerator: [{name: boot, files: [value=boot.yaml]${more}}]`;
    const script = (word) => `#cloud-config\nHostname: @@hostwright.name@@\n# ${word}\n`;
    site.write(site.pool("web", { replicas: 2 }, { userData: { configMapRef: { name: "boot" } } }));
    const references = (await hostwright(["schema", "--kustomize"])).stdout;
    repository(site.inventory, {
      "kustomization.yaml": generating(),
      "n.yaml": references,
      "boot.yaml": script("one"),
    });
    const url = `file://${site.inventory}`;
    const plans = async (files) => {
      const base = commit(site.inventory, {});
      commit(site.inventory, files);
      return [await site.run("plan", url), await site.run("plan", url, "--offline", `--base=${base}`)].map(
        ({ stdout }) => stdout,
      );
    };
    expect(await site.run("sync", url)).toMatchObject({ status: 0 });
    const before = site.simulator.servers();
    expect(before.map(({ userData }) => userData)).toEqual(
      before.map(({ name }) => `#cloud-config\nHostname: ${name}\n# one\n`),
    );

    for (const plan of await plans({ "kustomization.yaml": generating(", literals: [unused=1]") }))
      expect(plan).toContain("No changes");
    expect((await site.run("sync", url)).status).toBe(0);
    commit(site.inventory, { "boot.yaml": "" });
    expect((await site.run("sync", url)).stderr).toContain("is empty");
    expect(site.simulator.servers()).toEqual(before);

    commit(site.inventory, { "boot.yaml": script("one") });
    for (const plan of await plans({ "boot.yaml": script("two") }))
      expect(plan).toMatch(/userData: inline:.*2 to replace/s);
    expect((await site.run("sync", url)).status).toBe(0);
    expect(site.simulator.servers().map(({ userData }) => userData.endsWith("two\n"))).toEqual([true, true]);
  });

  /** The account's credentials are moved from the secrets' folder into the repository. */
  async function encryptedSite(files = {}) {
    const site = await cloudSite({ env });
    const folder = join(site.dir, "secrets/cloud");
    const account = Object.fromEntries(
      readdirSync(folder).map((key) => [key, readFileSync(join(folder, key), "utf8")]),
    );
    rmSync(folder, { recursive: true });
    const { key, recipient } = tools.newAgeKey();
    writeFiles(site.dir, { "secrets/age/key": key });
    site.write(site.host("web-1", { userData: { secretRef: { name: "boot" } } }));
    const boot = { apiVersion: "v1", kind: "Secret", metadata: { name: "boot" }, data: { value: btoa("#!/bin/sh\n") } };
    const encrypted = tools.encrypt(`# Ours\n${secret("cloud", account)}---\n${documents([boot])}`, recipient);
    const others = tools.encrypt(secret("database", { password: "p" }), tools.newAgeKey().recipient);
    repository(site.inventory, { "secrets.yaml": encrypted, "others.yaml": others, ...files });
    const url = `file://${site.inventory}`;
    const validate = () =>
      hostwright(["validate", url, "--age-secret=age", "--secrets", join(site.dir, "secrets")], { env });
    return { ...site, account, recipient, encrypted, url, validate };
  }

  test("encrypted Secrets serve every command, through a prefix too, and are stored nowhere in the clear", async () => {
    const site = await encryptedSite({
      "kustomization.yaml":
        "namespace: a\nnamePrefix: p-\nresources: [fleet.yaml, secrets.yaml]\nconfigurations: [n.yaml]",
      "n.yaml": (await hostwright(["schema", "--kustomize"])).stdout,
    });
    expect((await site.validate()).stdout).toContain("2 encrypted Secrets");
    expect((await site.run("plan", site.url, "--base=main")).stdout).toContain("No changes");
    expect((await site.run("plan", site.url, "--age-secret=age")).stdout).toContain("1 to create");
    expect(await site.run("import", site.url, "--age-secret=age")).toMatchObject({ status: 0 });
    expect((await site.run("sync", site.url, "--timeout=1s")).stdout).toContain("has it encrypted, for --age-secret");
    expect(await site.run("sync", site.url, "--age-secret=age")).toMatchObject({ status: 0 });
    expect(site.simulator.servers()).toMatchObject([{ name: "p-web-1", userData: "#!/bin/sh\n" }]);
    expect(() => execFileSync("grep", ["-rqF", site.account.token.trim(), site.state])).toThrow();
  });

  test("an encrypted Secret serves a placeholder, and holds gzip", async () => {
    const site = await encryptedSite();
    const data = { value: btoa("hunter2\n"), "user-data": gzipSync("#!/bin/sh\n# packed\n").toString("base64") };
    site.write(
      site.host("web-1", { userData: { inline: "@@hostwright.secret.one.value@@!" } }),
      site.host("web-2", { userData: { secretRef: { name: "two", key: "user-data" } } }),
    );
    const secrets = ["one", "two"].map((name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name }, data }));
    commit(site.inventory, { "more.yaml": tools.encrypt(documents(secrets), site.recipient) });
    expect(await site.run("sync", site.url, "--age-secret=age")).toMatchObject({ status: 0 });
    expect(
      site.simulator
        .servers()
        .map(({ userData }) => userData)
        .sort(),
    ).toEqual(["#!/bin/sh\n# packed\n", "hunter2!"]);
  });

  test("an encrypted Secret serves a placeholder inside another, and one for another key is no bad revision", async () => {
    const site = await encryptedSite();
    const write = (name) => {
      site.write(site.host(name, { userData: { secretRef: { name: "outer" } } }));
      const secrets = [
        secret("outer", { value: `@@hostwright.secret.${name}.value@@!` }),
        secret("ours", { value: "hush" }),
      ];
      commit(site.inventory, {
        "more.yaml": tools.encrypt(secrets.join("---\n"), site.recipient),
        "others.yaml": tools.encrypt(secret("theirs", { value: "p" }), tools.newAgeKey().recipient),
      });
      return site.run("sync", site.url, "--age-secret=age");
    };
    expect(await write("ours")).toMatchObject({ status: 0 });
    expect((await write("theirs")).stdout).toContain("--age-secret cannot decrypt the one in others.yaml");
    expect(site.simulator.servers()).toMatchObject([{ userData: "hush!" }]);
  });

  test("a Secret that was tampered with, or is for another key, is a bad revision that names the cause", async () => {
    const site = await encryptedSite();
    const vault =
      "    hc_vault:\n        - {vault_address: 'ADDRESS', engine_path: a, key_name: b, enc: c, created_at: '2027-01-01T00:00:00Z'}\n";
    const foreign = tools.encrypt(secret("cloud", site.account), tools.newAgeKey().recipient);
    const server = createServer((_request, response) => void response.writeHead(500).end(`${++asked}`));
    let asked = 0;
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const address = `http://127.0.0.1:${server.address().port}`;
    for (const [text, cause] of [
      [site.encrypted.replace(/^ +endpoint: .*\n/m, ""), "changed after it was encrypted"],
      [site.encrypted.replace(/endpoint: .*/, `endpoint: ${address}`), "in plain text"],
      [foreign.replace("sops:\n", `sops:\n${vault.replace("ADDRESS", address)}`), "not encrypted for this age key"],
      [tools.encrypt(secret("cloud", { token: 5 }), site.recipient), "stringData.token is not text"],
    ]) {
      commit(site.inventory, { "secrets.yaml": text });
      const { status, stderr } = await site.run("sync", site.url, "--age-secret=age");
      expect([status, stderr]).toEqual([
        1,
        expect.stringMatching(new RegExp(`^secrets.yaml:\\d+:\\d+: .*${cause}`, "m")),
      ]);
    }
    expect([asked, site.names()]).toEqual([0, []]);
    writeFiles(site.dir, { "secrets/age/key": site.recipient });
    expect((await site.validate()).stderr).toContain("not an age private key");
    rmSync(join(site.dir, "secrets/age"), { recursive: true });
    expect((await site.validate()).stderr).toContain('is missing, or has no key "key"');
  });

  test.each(["kept its state folder", "lost its copy"])(
    "a manager that %s, and starts on a bad revision, has the Secrets of the one in force",
    async (how) => {
      const site = await encryptedSite();
      await site.run("sync", site.url, "--age-secret=age");
      commit(site.inventory, { "fleet.yaml": "[" });
      rmSync(how === "lost its copy" ? join(site.state, "encrypted-secrets.json") : site.inventory, {
        recursive: true,
      });
      await site.run("replace", "web-1", "--yes", "--wait=0s");
      const [{ id }] = site.simulator.servers();
      const before = JSON.stringify(site.simulator.servers());
      manager(site, site.url, "--age-secret=age");
      await eventually(`server ${id} to be replaced`, () => JSON.stringify(site.simulator.servers()) !== before);
    },
  );

  test("a standby follows the Secrets in force, and a Host on its way out keeps one that went with it", async () => {
    const site = await encryptedSite();
    await site.run("sync", site.url, "--age-secret=age");
    const [store, outer] = [await openSqliteStore(site.state), await openFileSecrets(join(site.dir, "secrets"))];
    onTestFinished(() => store.close().then(() => outer.close()));
    const providers = byType(builtInProviders());
    const [leader, standby] = ["leader", "standby"].map((name) => {
      const secrets = new InventorySecrets(outer, "age", env);
      const flags = { state: join(site.dir, name) };
      return {
        secrets,
        follower: followerOf({ terminal: { env } }, flags, site.url, { providers, store, outer, secrets }),
      };
    });
    const heard = [];
    standby.secrets.subscribe((name) => heard.push(name));
    const standBy = (one) => one.follower.standBy(new AbortController().signal);
    await Promise.all([leader, standby].map(standBy));
    expect(heard.splice(0).sort()).toEqual(["boot", "cloud"]);

    const [host] = (await store.list()).filter(({ kind }) => kind === "Host");
    await store.setFinalizer(host, true);
    site.write();
    commit(site.inventory, { "secrets.yaml": tools.encrypt(secret("cloud", { token: "new" }), site.recipient) });
    await standBy(standby);
    expect(heard).toEqual([]);
    await leader.follower.apply(await leader.follower.load());
    await standBy(standby);
    expect(heard).toEqual(["cloud"]);
    for (const { secrets } of [leader, standby])
      expect([secrets.get("cloud"), secrets.get("boot")]).toEqual([{ token: "new" }, { value: "#!/bin/sh\n" }]);
  });

  test("a Secret in plain text is refused wherever Git has it, and the commit that removes it can be planned", async () => {
    const site = await cloudSite();
    site.write();
    repository(site.inventory, {});
    writeFiles(site.inventory, {
      "secret.yaml": "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {token: hush}\n",
    });
    expect((await hostwright(["validate", site.inventory])).status).toBe(0);
    commit(site.inventory, {});
    for (const source of [site.inventory, `file://${site.inventory}`]) {
      const { stderr } = await hostwright(["validate", source]);
      expect(stderr).toMatch(/^secret.yaml:4:14: stringData.token: this Secret is in Git in plain text/);
      expect(stderr).not.toContain("hush");
    }
    rmSync(join(site.inventory, "secret.yaml"));
    expect((await site.run("plan", site.inventory, "--base=main", "--offline")).status).toBe(0);
  });
});
