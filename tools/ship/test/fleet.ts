import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished } from "vitest";
import { documents, hostwright } from "../../../apps/manager/test/command.ts";
import { installed, serveAccount } from "./accounts.ts";

/** Serves the three accounts of examples/fleet. Gives a function that lists the servers that run. */
export async function openAccounts(putSecret) {
  const simulators = [];
  for (const [name, type] of Object.entries({ cloud: "hetznerCloud", metal: "equinix", rack: "ironic" })) {
    const { simulator, secret } = await serveAccount(type);
    await putSecret(name, secret);
    simulators.push(simulator);
  }
  return () => simulators.flatMap(installed);
}

export const secretsIn = (kube) => (name, stringData) =>
  kube.kubectl(
    ["create", "-n=fleet", "-f", "-"],
    documents([{ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData }]),
  );

/** Nothing says what the rack's three machines hold, so a person has to agree to their first wipe. */
export async function approveRack(kube, namespace = "fleet") {
  const flags = ["--kubernetes", `--namespace=${namespace}`, "--provider=rack"];
  const approve = (...more) => hostwright(["approve", ...flags, ...more], { env: { KUBECONFIG: kube.kubeconfig } });
  await eventually("three holds", async () => (await approve()).stdout.startsWith("3 holds"), 120_000);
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
