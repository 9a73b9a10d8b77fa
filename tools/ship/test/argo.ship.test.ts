import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { argoAvailable, startArgo } from "@hostwright/lab/argo";
import { kubeAvailable, startKube } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { repositoryTools } from "@hostwright/lab/repository-tools";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { documents, launch } from "../../../apps/manager/test/command.ts";
import { commit, repository } from "../../../packages/inventory/test/git.ts";
import { root } from "../src/programs.ts";
import { writeSecret } from "./accounts.ts";
import { approveRack, isUp, joining, joinNodes, machines, openAccounts, secretsIn } from "./fleet.ts";
import { installFromGit } from "./install.ts";
import { readYaml } from "./manifests.ts";
import { scratch } from "./scratch.ts";

const folder = scratch();
const { home } = installFromGit(folder);
const patienceMs = 120_000;
const ourKinds = "hostproviders,hostclusters,hostpools,hosts";

/** The user's own part of the user data. The join that follows it has a token. */
const ownData = (userData = "") => atob(/filename="user-data"\n\n([^-]*)/.exec(userData)?.[1] ?? "");

/** A cloud member's name is drawn from its pool's uid, and which machines a pool claims is its own choice. */
const shapeOf = (servers) =>
  servers
    .map(({ name, image, mark, userData }) => [mark.pool ?? name, image, mark.fleet, ownData(userData)].join(" "))
    .sort();

test.skipIf(!kubeAvailable() || !argoAvailable())("examples/fleet under the real Argo CD", async () => {
  const kube = await startKube({ controllers: ["garbagecollector"] });
  onTestFinished(() => kube.stop());
  await kube.kubectl(["create", "namespace", "fleet"]);
  await kube.kubectl(["apply", "--server-side", "-f", join(root, "deploy/chart/definitions/crds.yaml")]);
  const argo = await startArgo(kube);
  onTestFinished(() => argo.stop());
  await kube.kubectl([
    "patch",
    "cm/argocd-cm",
    "-n=argocd",
    "--patch-file",
    join(root, "examples/fleet/argocd/health.yaml"),
  ]);
  cpSync(join(home, "examples/fleet"), folder("fleet"), { recursive: true });
  // A manager with the embedded store runs in no cluster, so it has to be given the kubeconfig.
  const patch = JSON.stringify([{ op: "add", path: "/spec/secretRef", value: { name: "main" } }]);
  const outside = { resources: ["../overlays/prod"], patches: [{ target: { kind: "HostCluster" }, patch }] };
  const url = `file://${repository(folder("fleet"), { "outside/kustomization.yaml": JSON.stringify(outside) })}`;

  const env = { KUBECONFIG: kube.kubeconfig, PATH: (await repositoryTools()).PATH };
  const command = join(home, "dist/hostwright.js");
  function manager(...args) {
    const running = launch(["run", ...args, "--metrics-address=0", "--web-address=off"], { env, command });
    onTestFailed(() => console.error(running.stdout.slice(-4000), running.stderr));
    onTestFinished(() => void running.child.kill("SIGKILL"));
    return running;
  }
  const application = async () => JSON.parse(await kube.kubectl(["get", "application/fleet", "-n=argocd", "-o=json"]));
  const annotate = (...args) => kube.kubectl(["annotate", "--overwrite", "application/fleet", "-n=argocd", ...args]);
  let seen;
  onTestFailed(() =>
    console.error(JSON.stringify({ ...seen, history: undefined, operationState: seen?.operationState?.message })),
  );
  const reaches = (health, revision) =>
    eventually(
      `Synced and ${health}`,
      async () => {
        await setTimeout(500);
        seen = (await application()).status;
        return seen.sync.status === "Synced" && seen.sync.revisions[0] === revision && seen.health.status === health;
      },
      patienceMs,
    );
  const edge = join(folder("fleet"), "overlays/prod/edge.yaml");
  async function push(edit, file = edge) {
    writeFileSync(file, edit(readFileSync(file, "utf8")));
    const revision = commit(folder("fleet"), {});
    await annotate("argocd.argoproj.io/refresh=hard");
    return revision;
  }

  // The same overlay under `hostwright run`, in accounts of its own, is what Argo CD's fleet is compared with.
  const direct = await openAccounts((name, secret) => writeSecret(folder("secrets"), name, secret));
  writeSecret(folder("secrets"), "main", { kubeconfig: kube.kubeconfigText });
  const embedded = ["--state", folder("state"), "--secrets", folder("secrets")];
  const alone = manager(url, "--path=outside", ...embedded);
  await approveRack(kube, embedded);
  await eventually("the fleet under run", () => isUp(direct()), patienceMs);
  alone.child.kill();
  await alone.ended;

  // Sync and health. The Secrets are made by hand, in place of External Secrets.
  const running = await openAccounts(secretsIn(kube));
  const [example] = readYaml("examples/fleet/argocd/application.yaml");
  const sources = example.spec.sources
    .filter(({ path }) => path !== "secrets")
    .map((one) => ({ ...one, repoURL: url }));
  const spec = { ...example.spec, sources, destination: { ...example.spec.destination, server: argo.server } };
  const first = commit(folder("fleet"), {});
  await kube.kubectl(["create", "-f", "-"], documents([{ ...example, spec }]));
  await reaches("Progressing", first);
  manager("--kubernetes", "--namespace=fleet");
  await approveRack(kube);
  await eventually("the fleet under Argo CD", () => isUp(running()), patienceMs);
  expect(shapeOf(running())).toEqual(shapeOf(direct()));
  for (const { drives, bmcs } of [running, direct]) {
    const drive = drives.at(-1);
    const { vars } = machines.find(({ metadata }) => metadata.name === drive.meta_data.hostname).spec;
    expect([drives.length, bmcs.size]).toEqual([36, 40]);
    expect(drive.network_data).toMatchObject({
      links: [
        { ethernet_mac_address: vars.mac1 },
        { ethernet_mac_address: vars.mac2 },
        { type: "bond" },
        { type: "vlan" },
      ],
      networks: [{ ip_address: vars.ip }],
    });
  }
  for (const { userData } of joining(running())) expect(ownData(userData)).toContain(btoa("nodes:simulated"));
  await joinNodes(kube, joining(running()));
  await reaches("Healthy", first);
  const ids = () =>
    running()
      .map(({ id }) => id)
      .sort();
  const fleet = ids();

  // A ConfigMap that gets another generated name, and whose old self is pruned, changes no server.
  const kustomization = join(folder("fleet"), "overlays/prod/kustomization.yaml");
  const configMaps = () => kube.kubectl(["get", "configmaps", "-n=fleet", "-o=name"]);
  const named = await configMaps();
  await reaches(
    "Healthy",
    await push((text) => text.replace("[network-data]", "[network-data], literals: [a=b]"), kustomization),
  );
  expect(await configMaps()).not.toBe(named);
  expect(await kube.kubectl(["get", "hosts", "-n=fleet", "-o=json"])).not.toContain('"Drifted"');
  expect(ids()).toEqual(fleet);

  // A Host that needs a person is Degraded.
  const extra = (name, operatingSystem) => {
    const equinix = { plan: "c3.small.x86", operatingSystem, metro: "ny" };
    const spec = { provider: "metal", deletionPolicy: "Delete", equinix };
    return `---\n${documents([{ apiVersion: "hostwright.dev/v1alpha1", kind: "Host", metadata: { name }, spec }])}`;
  };
  const [doomed, broken] = [extra("doomed", "debian_12"), extra("broken", "custom_ipxe")];
  await reaches("Degraded", await push((text) => text + doomed + broken));
  await eventually("the extra server", () => running().length === fleet.length + 1, patienceMs);

  // One commit prunes two Hosts and renames a third. All three say Delete, and Argo CD prunes the old name too.
  const renamed = (text) =>
    text
      .replace(doomed + broken, "")
      .replace("metadata: { name: edge-1 }\nspec:", "metadata: { name: edge-2 }\nspec:\n  previousName: edge-1");
  await reaches("Healthy", await push(renamed));
  await eventually("the pruned Host's server to go", () => running().length === fleet.length, patienceMs);
  expect(ids()).toEqual(fleet);
  expect(running().map(({ mark }) => mark.host)).toContain("edge-2");

  // A cascading delete takes the HostProviders along, so every server is kept, whatever its Host says.
  const finalizers = JSON.stringify({ metadata: { finalizers: ["resources-finalizer.argocd.argoproj.io"] } });
  await kube.kubectl(["patch", "application/fleet", "-n=argocd", "--type=merge", "-p", finalizers]);
  await kube.kubectl(["delete", "application/fleet", "-n=argocd", `--timeout=${patienceMs}ms`]);
  const left = async () => JSON.parse(await kube.kubectl(["get", ourKinds, "-n=fleet", "-o=json"])).items;
  await eventually("the objects to go", async () => (await left()).length === 0, patienceMs);
  expect(ids()).toEqual(fleet);
});
