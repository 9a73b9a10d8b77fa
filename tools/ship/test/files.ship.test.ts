import { readFileSync } from "node:fs";
import { join } from "node:path";
import { byType } from "@hostwright/core";
import { createLoader, secretsNamedBy, textSource } from "@hostwright/inventory";
import { repositoryTools } from "@hostwright/lab/repository-tools";
import { describe, expect, test } from "vitest";
import { builtInProviders } from "../../../apps/manager/src/providers.ts";
import { bundle, documents } from "../../../apps/manager/test/command.ts";
import { generatedFiles } from "../src/generated-files.ts";
import { root, run, tool, toolsAvailable } from "../src/programs.ts";
import { workspacePackages } from "../src/workspace.ts";
import { objectsIn, readYaml } from "./manifests.ts";
import { copyWorkTree, scratch } from "./scratch.ts";

const folder = scratch();
const template = (...settings) =>
  tool("helm", ["template", "hostwright", "deploy/chart", ...settings.map((setting) => `--set=${setting}`)]);

describe.skipIf(!toolsAvailable("actionlint", "helm", "kustomize"))("the files that ship", () => {
  test("no generated file is stale", async () => {
    const stale = Object.entries(await generatedFiles()).filter(
      ([path, text]) => readFileSync(join(root, path), "utf8") !== text,
    );
    expect(
      stale.map(([path]) => path),
      "run `pnpm generate`",
    ).toEqual([]);
  });

  test("the changesets make a release plan", async () => {
    const copy = await copyWorkTree(folder("release"));
    await run(join(root, "node_modules/.bin/changeset"), ["version"], { cwd: copy });
    expect(new Set(workspacePackages(copy).map(({ version }) => version)).size).toBe(1);
  });

  test("the workflows pass actionlint", async () => {
    expect(await tool("actionlint", [])).toBe("");
  });

  test("the chart passes its lint, and refuses slips", async () => {
    await tool("helm", ["lint", "--strict", "deploy/chart"]);
    await expect(template("replica=3")).rejects.toThrow("replica");
    await expect(template("source.ref=main")).rejects.toThrow("source.ref needs a source.url");
  });

  test("the chart passes a Git source on, in flags that `run` has", async () => {
    const source = ["url=https://git.example.com/a.git", "ref=main", "path=a", "interval=1m"];
    const settings = [...source, "gitSecret=git", "signersSecret=keys"].map((setting) => `source.${setting}`);
    const { spec } = objectsIn(await template(...settings)).find(({ kind }) => kind === "Deployment");
    const { args } = spec.template.spec.containers[0];
    expect(args).toEqual(expect.arrayContaining(["--ref=main", "--git-secret=git", "https://git.example.com/a.git"]));
    const help = await run(process.execPath, [bundle(), "run", "--help"]);
    for (const flag of args.flatMap((arg) => /^--[^=]+/.exec(arg) ?? [])) expect(help).toContain(`${flag} `);
  });

  test("the autoscaler's values, certificates and address fit the chart's Service", async () => {
    const setup = "deploy/autoscaler";
    const release = ["template", "hostwright", "deploy/chart", "--namespace=hostwright"];
    const objects = objectsIn(await tool("helm", [...release, `--values=${setup}/hostwright-values.yaml`]));
    const [service, deployment] = ["Service", "Deployment"].map((name) => objects.find(({ kind }) => kind === name));
    const { args, ports } = deployment.spec.template.spec.containers[0];
    const [{ port, targetPort }] = service.spec.ports;
    expect(deployment.spec.template.metadata.labels).toMatchObject(service.spec.selector);
    expect(args).toContain(
      `--autoscaler-address=0.0.0.0:${ports.find(({ name }) => name === targetPort).containerPort}`,
    );

    const host = `${service.metadata.name}.${service.metadata.namespace}.svc`;
    const wiring = readYaml(`${setup}/certificates.yaml`);
    const served = wiring.find(({ spec }) => spec?.dnsNames?.includes(host));
    expect(args).toEqual(
      expect.arrayContaining([
        `--autoscaler-secret=${served.spec.secretName}`,
        `--namespace=${served.metadata.namespace}`,
      ]),
    );
    expect(wiring.find(({ kind }) => kind === "ConfigMap").data["cloud-config"]).toContain(`address: ${host}:${port}`);
    expect(objectsIn(await template()).map(({ kind }) => kind)).not.toContain("Service");
  });

  test.each(["staging", "prod"])("`validate` and `plan` read the built %s overlay from a pipe", async (overlay) => {
    const stdin = await tool("kustomize", ["build", `examples/fleet/overlays/${overlay}`]);
    const env = { PATH: (await repositoryTools()).PATH };
    const hostwright = (...args) => run(process.execPath, [bundle(), ...args], { stdin, env, cwd: folder(overlay) });
    expect(await hostwright("validate", "-")).toContain("Valid");
    expect(await hostwright("plan", "-", "--base", join(root, "examples/fleet/base"))).toContain("workers");
  });

  test("the fleet has the secrets that it names, and the objects that Flux checks", async () => {
    const build = async (path) => objectsIn(await tool("kustomize", ["build", `examples/fleet/${path}`]));
    const [fleet, secrets, flux] = await Promise.all(["overlays/prod", "secrets", "flux"].map(build));
    const providers = byType(builtInProviders());
    const { resources } = await createLoader(providers).load(textSource(documents(fleet)));
    expect(new Set(secrets.map(({ metadata }) => metadata.name))).toEqual(secretsNamedBy(resources, providers));

    const checks = flux.flatMap(({ spec }) => spec.healthChecks ?? []);
    expect(checks).not.toEqual([]);
    const present = fleet.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
      apiVersion,
      kind,
      name,
      namespace,
    }));
    expect(present).toEqual(expect.arrayContaining(checks));

    const [application] = readYaml("examples/fleet/argocd/application.yaml");
    expect(application.spec.sources.map(({ path }) => `./${path}`).sort()).toEqual(
      flux.flatMap(({ spec }) => spec.path ?? []).sort(),
    );
  });
});
