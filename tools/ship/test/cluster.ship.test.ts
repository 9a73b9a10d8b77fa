import { finalizer } from "@hostwright/core";
import { kubeletRequest } from "@hostwright/csr-approver";
import { kubeAvailable, startKube } from "@hostwright/lab/kube";
import { eventually, freePort } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import { documents, launch } from "../../../apps/manager/test/command.ts";
import { tool, toolsAvailable } from "../src/programs.ts";
import { approveRack, isUp, joining, joinNodes, openAccounts, secretsIn } from "./fleet.ts";
import { objectsIn, readYaml } from "./manifests.ts";

const system = "hostwright-system";
const ourKinds = "hostproviders,hostclusters,hostpools,hosts";
const prod = "examples/fleet/overlays/prod";
const patienceMs = 180_000;
let kube;

const helm = (args, stdin?) => tool("helm", [...args, "-n", system, "--kubeconfig", kube.kubeconfig], { stdin });
const kustomize = (path) => tool("kustomize", ["build", path]);
const apply = (text, ...flags) => kube.kubectl(["apply", "--server-side", ...flags, "-f", "-"], text);
const list = async (kinds, namespace = "fleet") =>
  JSON.parse(await kube.kubectl(["get", kinds, "-n", namespace, "-o", "json", "--show-managed-fields"])).items;
const nameOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const kustomizeParts = ["manager", "nodes", "bootstrap-tokens"].map((part) => `deploy/kustomize/${part}`);

const ways = [
  {
    name: "the chart, with the fleet from Flux",
    async install() {
      const { values } = readYaml("examples/fleet/flux/hostwright.yaml").at(-1).spec;
      await helm(["install", "hostwright", "deploy/chart", "--values=-"], JSON.stringify(values));
    },
    uninstall: () => helm(["uninstall", "hostwright"]),
    owner: "kustomize-controller",
    build: () => {
      const flags = [`--path=${prod}`, "--kustomization-file=examples/fleet/flux/fleet.yaml", "--dry-run"];
      return tool("flux", ["build", "kustomization", "fleet", ...flags]);
    },
  },
  {
    name: "the Kustomize manifests, with the fleet as Argo CD applies it",
    async install() {
      for (const path of ["deploy/kustomize", ...kustomizeParts.slice(1)]) await apply(await kustomize(path));
    },
    async uninstall() {
      for (const path of kustomizeParts)
        await kube.kubectl(["delete", "--ignore-not-found", "-f", "-"], await kustomize(path));
    },
    owner: "argocd-controller",
    restartsInDeletion: true,
    build: () => kustomize(prod),
  },
];

/** There is no kubelet, so the Pod's command line runs here, with the token of the Pod's account. */
async function startAs({ spec }) {
  const token = await kube.kubectl(["create", "token", spec.serviceAccountName, "-n", system]);
  const [{ args, livenessProbe, readinessProbe }] = spec.containers;
  const address = `127.0.0.1:${await freePort()}`;
  const env = { KUBECONFIG: kube.login(token.trim(), { namespace: system }).kubeconfig };
  const manager = launch([...args, `--metrics-address=${address}`, "--web-address=off"], { env });
  onTestFailed(() => console.error(manager.stdout.slice(-3000), manager.stderr));
  onTestFinished(() => void manager.child.kill("SIGKILL"));
  const passesProbes = async () => {
    for (const { httpGet } of [livenessProbe, readinessProbe]) {
      await eventually(httpGet.path, async () => (await fetch(`http://${address}${httpGet.path}`)).ok, patienceMs);
    }
  };
  return Object.assign(manager, { passesProbes });
}

async function expectCertificateFor({ status }) {
  const addresses = [status.addresses[0].address];
  const { name, pem, signerName, usages, username } = await kubeletRequest({ nodeName: status.hostname, addresses });
  const spec = { request: btoa(pem), signerName, usages };
  const request = { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata: { name }, spec };
  await kube.kubectl(["create", "-f", "-", `--as=${username}`, "--as-group=system:nodes"], documents([request]));
  await kube.kubectl(["wait", `csr/${name}`, "--for=condition=Approved", `--timeout=${patienceMs}ms`]);
}

/** What a GitOps tool compares, and the API server's account of what that tool owns. */
async function ownedBy(owner) {
  return (await list(ourKinds)).flatMap(({ metadata: { name, generation, managedFields }, spec }) => {
    const entry = managedFields.find(({ manager }) => manager === owner);
    return entry ? [{ name, generation, spec, entry }] : [];
  });
}

describe.skipIf(!kubeAvailable() || !toolsAvailable("helm", "kustomize", "flux"))("on a real API server", () => {
  beforeAll(async () => {
    kube = await startKube({ controllers: ["deployment", "replicaset", "garbagecollector", "namespace"] });
    await apply(documents(readYaml("deploy/kustomize/namespaces.yaml").slice(0, 1)));
  });
  afterAll(() => kube?.stop());

  test("the manager's namespace refuses a Pod that is not restricted", async () => {
    await expect(kube.kubectl(["run", "plain", "--image=none", "-n", system])).rejects.toThrow("restricted");
  });

  test.each(ways)("$name", async ({ install, uninstall, build, owner, restartsInDeletion }) => {
    await install();
    await kube.kubectl(["wait", "crds", "--all", "--for=condition=Established"]);
    // What the API server drops, Argo CD shows as a difference for ever.
    const stored = await list("crds");
    for (const { metadata, spec } of readYaml("deploy/chart/definitions/crds.yaml")) {
      expect.soft(stored.find((crd) => crd.metadata.name === metadata.name).spec).toMatchObject(spec);
    }
    const pods = await eventually("two Pods", async () => {
      const admitted = await list("pods", system);
      return admitted.length === 2 && admitted;
    });
    const running = await openAccounts(secretsIn(kube));
    const fleet = await build();
    await apply(fleet, `--field-manager=${owner}`);
    const applied = await ownedBy(owner);
    expect(applied).toHaveLength(objectsIn(fleet).filter(({ kind }) => kind !== "ConfigMap").length);

    const managers = await Promise.all(pods.map(startAs));
    for (const manager of managers) await manager.passesProbes();
    await approveRack(kube);
    await eventually("the pools' members", () => isUp(running()), patienceMs);
    await joinNodes(kube, joining(running()));
    await kube.kubectl(["wait", ourKinds, "--all", "-n=fleet", "--for=condition=Ready", `--timeout=${patienceMs}ms`]);
    const objects = await list(ourKinds);
    await expectCertificateFor(objects.find(({ status }) => status.pool === "workers"));
    expect(managers.map(({ stdout }) => stdout).join()).not.toMatch(/forbidden/i);
    expect(managers.map(({ stderr }) => stderr)).toEqual(["", ""]);

    const planning = launch(["plan", "-", "--kubernetes", "--namespace=fleet", "--detailed-exitcode"], {
      env: { KUBECONFIG: kube.kubeconfig },
    });
    planning.child.stdin.end(fleet);
    expect(await planning.ended, planning.stdout + planning.stderr).toBe(0);

    // Without --force-conflicts, this fails if the manager has changed any field in Git.
    expect(await ownedBy(owner)).toEqual(applied);
    await apply(fleet, `--field-manager=${owner}`);
    expect(await ownedBy(owner)).toEqual(applied);

    const held = objects.filter(({ metadata }) => metadata.finalizers?.includes(finalizer));
    expect(held.map(nameOf)).toContain("Host/edge-1");
    // The namespace's controller may remove the Role before anything else.
    await kube.kubectl(["delete", "rolebindings", "--all", "-n=fleet"]);
    if (restartsInDeletion) for (const { child } of managers) child.kill("SIGKILL");
    await kube.kubectl(["delete", "namespace/fleet", "--wait=false"]);
    if (restartsInDeletion) await startAs(pods[0]);
    await kube.kubectl(["wait", "namespace/fleet", "--for=delete", `--timeout=${patienceMs}ms`]);
    expect(running()).toHaveLength(41);

    await uninstall();
    expect(await list("crds")).toHaveLength(stored.length);
    await kube.kubectl(["delete", "crds", "--all"]);
    await eventually("the Pods to go", async () => (await list("pods", system)).length === 0);
  });
});
