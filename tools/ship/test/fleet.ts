import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished } from "vitest";
import { documents, hostwright } from "../../../apps/manager/test/command.ts";
import { installed, serveAccount } from "./accounts.ts";
import { readYaml } from "./manifests.ts";

/** The machines of examples/fleet. */
export const machines = readYaml("examples/fleet/overlays/prod/machines.yaml")[0].items;

/** The servers that are to be Nodes: 36 in the racks and three workers. */
export const joining = (servers) => servers.filter(({ userData }) => userData?.includes("kubeadm-join"));
export const isUp = (servers) => servers.length === 41 && joining(servers).length === 39;

/** The config drives and the BMC addresses that Ironic is sent from now on. */
function sentTo(ironic) {
  const sent = { drives: [], bmcs: new Set() };
  const handle = ironic.handle.bind(ironic);
  ironic.handle = (request) => {
    const { configdrive, driver_info } = JSON.parse(request.body || "{}");
    if (configdrive) sent.drives.push(configdrive);
    if (driver_info) sent.bmcs.add(driver_info.redfish_address);
    return handle(request);
  };
  return sent;
}

/** Serves the three accounts of examples/fleet. Gives a function that lists the servers that run, with `sentTo`. */
export async function openAccounts(putSecret) {
  const simulators = [];
  for (const [name, type] of Object.entries({ cloud: "hetznerCloud", metal: "equinix", rack: "ironic" })) {
    const { simulator, secret } = await serveAccount(type);
    await putSecret(name, secret);
    simulators.push(simulator);
  }
  const addresses = machines.map(({ metadata: { name } }) => [`address.${name}`, `${name}.bmc.invalid`]);
  await putSecret("bmc", { username: "root", password: "simulated", ...Object.fromEntries(addresses) });
  await putSecret("registry", { value: "nodes:simulated\n" });
  return Object.assign(() => simulators.flatMap(installed), sentTo(simulators.at(-1)));
}

export const secretsIn = (kube) => (name, stringData) =>
  kube.kubectl(
    ["create", "-n=fleet", "-f", "-"],
    documents([{ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData }]),
  );

/** Nothing says what the rack's machines hold, so a person has to agree to their first wipe. */
export async function approveRack(kube, store = ["--kubernetes", "--namespace=fleet"]) {
  const flags = [...store, "--provider=rack"];
  const approve = (...more) => hostwright(["approve", ...flags, ...more], { env: { KUBECONFIG: kube.kubeconfig } });
  await eventually("the holds", async () => (await approve()).stdout.startsWith("40 holds"), 120_000);
  expect((await approve("--yes")).status).toBe(0);
}

/** Plays the kubelets of the pools' members. */
export async function joinNodes(kube, servers) {
  const conditions = [{ type: "Ready", status: "True" }];
  const nodes = servers.map(({ name }) => ({
    apiVersion: "v1",
    kind: "Node",
    metadata: { name },
    status: { conditions },
  }));
  await kube.kubectl(["create", "-f", "-"], documents(nodes));
  onTestFinished(() => kube.kubectl(["delete", "nodes", "--all"]));
}
