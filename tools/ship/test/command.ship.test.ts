import { cpSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { repositoryTools, repositoryToolsAvailable } from "@hostwright/lab/repository-tools";
import { SshMachine, sshdAvailable } from "@hostwright/lab/sshd";
import { HetznerRobotSimulator, serveTransport } from "@hostwright/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { scenarios } from "../../../apps/manager/src/demo/scenarios.ts";
import { documents, writeFiles } from "../../../apps/manager/test/command.ts";
import { commit, repository as gitRepository } from "../../../packages/inventory/test/git.ts";
import { run } from "../src/programs.ts";
import { installed, instantly, serveAccount, writeSecret } from "./accounts.ts";
import { installFromGit } from "./install.ts";
import { scratch } from "./scratch.ts";

const folder = scratch();
const { env, repository, url, npm, home, hostwright } = installFromGit(folder);

test("a global install from Git leaves a folder of its own, with the licences", () => {
  expect(lstatSync(home).isDirectory()).toBe(true);
  expect(readdirSync(home)).toContain("LICENSE");
  const notices = readFileSync(join(home, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["undici", "ssh2", "@kubernetes/client-node"]) expect(notices).toContain(`\n${name} `);
});

test.each([
  ["Git", async () => url],
  ["the packed tarball", async () => join(repository, (await npm(["pack", "--silent"], repository)).trim())],
])("the command installs into a project from %s, and plays the five scenarios", async (name, source) => {
  const project = folder(name);
  writeFiles(project, { "package.json": "{}" });
  await npm(["install", await source()], project);
  const args = ["demo", "node_modules/hostwright/examples/ironic"];
  const output = await run(join(project, "node_modules/.bin/hostwright"), args, { cwd: project, env });
  expect(scenarios).toHaveLength(5);
  for (const { name } of scenarios) expect(output).toContain(name);
});

// Bundling changes how lazily loaded libraries are reached, so each must really run.
describe("the installed command", () => {
  test.each([
    ["hetznerCloud", "hetzner-cloud", "cloud", 4],
    ["equinix", "equinix", "metal", 3],
    ["openstack", "openstack", "nova", 4],
    ["ironic", "ironic", "rack", 8],
  ])("converges the %s example into the embedded store", async (type, example, secretName, count) => {
    const { simulator, secret } = await serveAccount(type);
    const dir = folder(example);
    writeSecret(join(dir, "secrets"), secretName, secret);
    const sync = ["sync", join(home, "examples", example), "--secrets=secrets", "--timeout=5m"];
    if (type === "ironic") {
      await hostwright(sync, dir, { status: 2 });
      await hostwright(["approve", "--yes", "--wait=0s"], dir);
    }
    await hostwright(sync, dir);
    expect(installed(simulator)).toHaveLength(count);
    const { items } = JSON.parse(await hostwright(["status", "-o", "json"], dir));
    expect(items.filter(({ kind, status }) => kind === "Host" && status.serverId)).toHaveLength(count);
  });

  test.skipIf(!repositoryToolsAvailable())(
    "runs the job that `init` writes on examples/fleet: replicas 3 to 0 is three deletions",
    async () => {
      const dir = folder("pull-request");
      await hostwright(["init", folder("starter"), "--provider=ironic"], dir);
      cpSync(join(home, "examples/fleet"), dir, { recursive: true });
      const BASE = commit(gitRepository(dir, {}), {});
      const settings = "overlays/prod/settings.yaml";
      commit(dir, { [settings]: readFileSync(join(dir, settings), "utf8").replace("replicas: 3", "replicas: 0") });

      const [file] = readdirSync(join(folder("starter"), ".github/workflows"));
      const { jobs } = parse(readFileSync(join(folder("starter"), ".github/workflows", file), "utf8"));
      const PATH = [join(home, "../../../bin"), dirname((await repositoryTools()).kustomize), env.PATH].join(":");
      const summary = join(folder("summary"), "summary.md");
      for (const step of jobs.plan.steps.filter(({ name }) => ["Validate", "Plan"].includes(name)))
        await run("bash", ["-ec", step.run], { cwd: dir, env: { ...env, PATH, BASE, GITHUB_STEP_SUMMARY: summary } });
      const [, prod, staging] = readFileSync(summary, "utf8").split("Overlay:");
      expect(prod).toMatch(/overlays\/prod.*Plan: 3 to delete\..*3 members of workers/s);
      expect(staging).toMatch(/overlays\/staging.*No changes/s);
    },
  );

  test.skipIf(!sshdAvailable())("inspects a Robot server through a real SSH server", async () => {
    const machine = await SshMachine.create(["eui.aa"]);
    onTestFinished(() => machine.stop());
    const simulator = new HetznerRobotSimulator(instantly);
    const { number, ip } = Object.assign(simulator.machine(1), { ip: "127.0.0.1" });
    const { origin, close } = await serveTransport(async (request) => {
      const response = simulator.handle(request);
      if (request.method === "POST" && request.url.includes("/reset/")) await machine.boot("rescue");
      return { kind: "answered", response };
    });
    onTestFinished(close);
    const dir = folder("robot");
    writeSecret(join(dir, "secrets"), "robot", { ...simulator.secret(origin), sshPrivateKey: machine.read("login") });
    const hetznerRobot = { serverNumber: number, ip, ssh: { port: machine.port, rescuePort: machine.port } };
    const spec = { provider: "robot", state: "Inspected", overwriteUntil: "2999-01-01", hetznerRobot };
    writeFiles(join(dir, "inventory"), {
      "provider.yaml": readFileSync(join(home, "examples/hetzner-robot/provider.yaml")),
      "host.yaml": documents([{ apiVersion: "hostwright.dev/v1alpha1", kind: "Host", metadata: { name: "db" }, spec }]),
    });
    await hostwright(["sync", "inventory", "--secrets=secrets", "--timeout=3m"], dir);
    expect(await hostwright(["status", "-o", "json"], dir)).toContain("eui.aa");
  });
});
