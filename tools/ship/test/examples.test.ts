import { createHash, X509Certificate } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { joinPlaceholders, kinds, render } from "@hostwright/core";
import { available, Sandbox } from "@hostwright/lab/process";
import { repositoryTools, repositoryToolsAvailable } from "@hostwright/lab/repository-tools";
import { describe, expect, onTestFinished, test } from "vitest";
import { hostwright } from "../../../apps/manager/test/command.ts";
import { root, run } from "../src/programs.ts";
import { readYaml } from "./manifests.ts";
import { which } from "./scratch.ts";

const inventories = readdirSync(join(root, "examples")).filter(
  (name) => !["README.md", "custom-provider"].includes(name),
);

test.each(inventories)("examples/%s is valid, and converges in the demo", async (name) => {
  const dir = join(root, "examples", name);
  const overlays = (await hostwright(["overlays", dir])).stdout.trim().split("\n");
  expect(overlays).toEqual(name === "fleet" ? ["overlays/prod", "overlays/staging"] : ["."]);
  if (name === "fleet" && !repositoryToolsAvailable()) return;
  const env = name === "fleet" ? { PATH: (await repositoryTools()).PATH } : {};
  for (const path of overlays) {
    expect(await hostwright(["validate", dir, "--path", path], { env })).toMatchObject({ status: 0, stderr: "" });
    const demo = await hostwright(["demo", dir, "--path", path, "--scenario", "vanished-device"], { env });
    expect(demo.status, demo.stdout + demo.stderr).toBe(0);
  }
});

test("examples/fleet says forty machines, and all else of its inventory, in under 250 lines", () => {
  const lines = ["base", "overlays"].flatMap((part) =>
    readdirSync(join(root, "examples/fleet", part), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .flatMap(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8").trimEnd().split("\n")),
  );
  expect(lines.filter((line) => line.includes("mac1: "))).toHaveLength(40);
  expect(lines.length).toBeLessThan(250);
});

test("no example lets a machine be overwritten without a person's word", () => {
  const files = inventories.flatMap((name) =>
    readdirSync(join(root, "examples", name), { recursive: true })
      .filter((path) => path.endsWith(".yaml"))
      .map((path) => join(name, path)),
  );
  const dated = files.filter((path) =>
    /^[^#\n]*overwriteUntil/m.test(readFileSync(join(root, "examples", path), "utf8")),
  );
  expect([files.length > 0, dated]).toEqual([true, []]);
});

test.each(["kubeadm/workers.yaml", "k3s/agents.yaml"])(
  "the user data of %s renders to a shell script",
  async (path) => {
    const [{ userData, vars }] = readYaml(`examples/${path}`).map(({ spec }) => spec.template.spec);
    const values = new Map([
      ...["hostname", ...joinPlaceholders].map((name) => [name, "it's\n\"(odd"]),
      ...Object.entries(vars).map(([name, value]) => [`vars.${name}`, value]),
    ]);
    const { kind, text } = render(userData.inline, values);
    expect(kind).toBe("text");
    await run("sh", ["-n"], { stdin: text });
  },
);

test("the k3s example's digest is the one that k3s takes, of one certificate and of a bundle", async () => {
  const sandbox = new Sandbox("k3s");
  onTestFinished(() => sandbox.stop());
  const authority = (name, parent?) => {
    const signer = parent ? ["-CA", `${parent}.crt`, "-CAkey", `${parent}.key`] : [];
    const key = ["-newkey", "ed25519", "-nodes", "-keyout", `${name}.key`];
    const args = ["req", "-x509", ...key, "-subj", `/CN=${name}`, "-out", `${name}.crt`, ...signer];
    return run("openssl", args, { cwd: sandbox.dir }).then(() =>
      readFileSync(join(sandbox.dir, `${name}.crt`), "utf8"),
    );
  };
  const [top, other] = [await authority("root"), await authority("other")];
  const [middle, server] = [await authority("middle", "root"), await authority("server", "middle")];
  const [{ spec }] = readYaml("examples/k3s/agents.yaml");
  const [script] = spec.template.spec.userData.inline.split("export K3S_TOKEN");
  const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
  for (const [bundle, hashed] of [
    [top, top],
    [server + middle + top, new X509Certificate(top).raw],
    [server + other + top + middle, new X509Certificate(top).raw],
    [top + other, top + other],
  ]) {
    const stdin = `${render(script, new Map([["join.caCert", bundle]])).text}printf %s "$digest"`;
    expect(await run("sh", [], { stdin, env: { PATH: process.env.PATH, TMPDIR: sandbox.dir } })).toBe(sha256(hashed));
  }
});

test("the Talos patch has only placeholders that every host has", () => {
  const patch = readFileSync(join(root, "examples/talos/worker-patch.yaml"), "utf8");
  expect(render(patch, new Map([["name", "workers-1"]])).text).toContain('"workers-1"');
});

describe.skipIf(!available(Boolean(which("lua5.1")), "Install lua5.1."))("Argo CD's health script", () => {
  const [{ data }] = readYaml("examples/fleet/argocd/health.yaml");
  const observed = (generation, ...conditions) =>
    `{ observedGeneration = ${generation}, conditions = { ${conditions.map(([type, status]) => `{ type = "${type}", status = "${status}", message = "why" }`)} } }`;

  test.each([
    ["no status", "nil", "Progressing Waiting for the manager"],
    ["the CRD's default status", "{ observedGeneration = -1 }", "Progressing Waiting for the manager"],
    ["Ready for an older spec", observed(1, ["Ready", "True"]), "Progressing Waiting for the manager"],
    ["Reconciling", observed(2, ["Ready", "False"], ["Reconciling", "True"]), "Progressing why"],
    ["Stalled", observed(2, ["Ready", "False"], ["Stalled", "True"]), "Degraded why"],
    ["Ready with drift", observed(2, ["Ready", "True"], ["Drifted", "True"]), "Healthy why"],
  ])("reads %s", async (_name, status, expected) => {
    expect(
      Object.keys(data)
        .map((key) => key.split("_")[1])
        .sort(),
    ).toEqual(kinds.toSorted());
    for (const script of new Set(Object.values(data))) {
      const stdin = `obj = { metadata = { generation = 2 }, status = ${status} }
        local health = (function() ${script} end)()
        io.write(health.status, " ", health.message)`;
      expect(await run("lua5.1", ["-"], { stdin })).toBe(expected);
    }
  });
});
