import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { conditionOf } from "@hostwright/core";
import { keptLogs, startKubeadmLab } from "@hostwright/lab/kubeadm/lab";
import { expect, onTestFailed, onTestFinished } from "vitest";
import { bundle, hostwright, launch, writeFiles } from "../command.ts";
import { openCloud } from "./cloud.ts";

/** As it is run on a member. */
export const kubectl = "kubectl --kubeconfig /etc/kubernetes/admin.conf";

/** The repository that `init --cluster` writes, a cloud for it, and the built command as its manager. */
export async function openSite(name) {
  bundle();
  const began = Date.now();
  const say = (words) => process.stdout.write(`${((Date.now() - began) / 1000).toFixed(1).padStart(6)} s  ${words}\n`);
  const lab = await startKubeadmLab();
  const cloud = await openCloud(lab, say);
  const repository = join(lab.dir, "repository");
  const state = ["--state", join(repository, ".hostwright")];
  const env = {};
  const managers = [];
  const closers = [];

  async function killManager() {
    managers.at(-1)?.child.kill("SIGKILL");
    await managers.at(-1)?.ended;
  }

  onTestFailed(() => console.error(`The manager's and the machines' logs are in ${join(keptLogs, name)}.`));
  onTestFinished(async () => {
    await killManager();
    for (const close of closers) await close();
    await cloud.close();
    await lab.stop(name);
    writeFiles(join(keptLogs, name), { "manager.log": managers.map((it) => it.stdout + it.stderr).join("") });
  });

  async function command(...args) {
    const running = launch(["init", "crds"].includes(args[0]) ? args : [...args, ...state], { env });
    expect(await running.ended, running.stdout + running.stderr).toBe(0);
    return running.stdout;
  }

  await command("init", repository, "--provider", "hetznerCloud", "--cluster");
  writeFiles(join(repository, ".hostwright/secrets/hetzner-cloud"), cloud.secret);

  async function stored() {
    const { stdout } = await hostwright(["status", "--kind", "all", "-o", "json", ...state], { env });
    return stdout ? JSON.parse(stdout).items : [];
  }

  const readiness = (items) =>
    items.map(({ kind, metadata, status }) => ({ kind, name: metadata.name, ...conditionOf(status, "Ready") }));

  /** It fails at once if a machine's user data or the manager does. */
  async function until(what, check, timeoutMs = 600_000) {
    for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(100)) {
      if (cloud.failures.length > 0) throw cloud.failures[0];
      if (Number.isInteger(managers.at(-1)?.child.exitCode)) throw new Error(managers.at(-1).stderr);
      const value = await check();
      if (value) return value;
    }
    const waiting = readiness(await stored()).filter(({ status }) => status !== "True");
    throw new Error(`timed out waiting for ${what}:\n${waiting.map((it) => `${it.name}: ${it.message}`).join("\n")}`);
  }

  return {
    lab,
    cloud,
    repository,
    say,
    command,
    stored,
    until,
    killManager,
    atEnd: (close) => closers.push(close),
    startManager() {
      const quiet = ["--metrics-address", "0", "--web-address", "off"];
      managers.push(launch(["run", `file://${repository}`, "--interval", "1s", ...quiet, ...state], { env }));
    },
    /** From here on, every command keeps its state in the cluster itself. */
    async moveIn(kubeconfig) {
      env.KUBECONFIG = join(lab.dir, "kubeconfig");
      writeFiles(lab.dir, { kubeconfig });
      const install = `${kubectl} apply --server-side -f - && ${kubectl} wait --for condition=Established crd --all`;
      await cloud.running()[0].machine.run(install, await command("crds"));
      await command("move-state", "--to", "kubernetes", "--copy-secrets");
      state.splice(0, state.length, "--kubernetes");
    },
    log: () => managers.flatMap(({ stdout }) => stdout.split("\n").slice(0, -1)).map((line) => JSON.parse(line)),
    edit(file, old, replacement) {
      const text = readFileSync(join(repository, file), "utf8");
      expect(text).toContain(old);
      writeFiles(repository, { [file]: text.replace(old, replacement) });
    },
    commit() {
      const identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
      for (const args of [["init"], ["add", "-A"], ["commit", "-m", "change"]])
        execFileSync("git", [...identity, ...args], { cwd: repository, stdio: "pipe" });
    },
    /** Everything in the store is Ready as it is now written, and `also` holds. */
    async ready(what, also = () => true) {
      await until(what, async () => {
        if (!also()) return false;
        await sleep(400);
        const items = await stored();
        const isCurrent = ({ metadata, status }) => status?.observedGeneration === metadata.generation;
        return items.length > 0 && items.every(isCurrent) && readiness(items).every(({ status }) => status === "True");
      });
      say(what);
    },
  };
}
