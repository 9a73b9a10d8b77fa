import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { render } from "@hostwright/core";
import { versions } from "@hostwright/lab/kubeadm/programs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { openSite } from "./site.ts";
import { startWriter } from "./writer.ts";

const credentials = `--token abcdef.0123456789abcdef --certificate-key ${"a".repeat(64)}`;
const own = '--apiserver-advertise-address "$(cat /etc/kubernetes/advertise-address)"';

/** Three members behind a balancer, as a person would make them in the console and with kubeadm. */
async function buildByHand({ cloud, repository, until }) {
  const person = cloud.simulator.console;
  const network = person.add("networks", "cluster");
  const balancer = person.add("load_balancers", "api", { network });
  const health_check = { protocol: "tcp", port: 6443, interval: 3, timeout: 3, retries: 3 };
  const service = { protocol: "tcp", listen_port: 6443, destination_port: 6443, health_check };
  person.act("load_balancers", balancer, "add_service", service);
  const endpoint = `${person.show("load_balancers", balancer).public_net.ipv4.ip}:6443`;
  const { data } = parse(readFileSync(join(repository, "user-data.yaml"), "utf8"));
  const install = render(data["user-data"], new Map([["kubernetes.version", versions.old]])).text;
  const found = `init --kubernetes-version ${versions.old} --control-plane-endpoint ${endpoint} --upload-certs --pod-network-cidr 10.244.0.0/16`;
  const follow = `join ${endpoint} --control-plane --discovery-token-unsafe-skip-ca-verification`;
  for (const [index, verb] of [found, follow, follow].entries()) {
    const { server } = person.send("POST", "/servers", {
      name: `old-${index + 1}`,
      server_type: "cx23",
      image: "ubuntu-24.04",
      location: "fsn1",
      networks: [network],
      user_data: `${install}kubeadm ${verb} ${credentials} ${own}\n`,
    });
    cloud.simulator.attachByHand(String(server.id), balancer);
    await until(`${server.name} to be installed`, () => cloud.all()[index]?.installedAt);
  }
  return { network, balancer };
}

test("a cluster that kubeadm made is adopted with no reinstall, and then replaces the members that hold its state", async () => {
  const site = await openSite("adoption");
  const { cloud, repository } = site;
  const { network, balancer } = await buildByHand(site);
  const old = cloud.running();

  for (const path of ["workers.yaml", ".hostwright/secrets/main-keys"])
    rmSync(join(repository, path), { recursive: true });
  await site.command("keys", "main-keys", "--from", join(old[0].machine.disk, "etc/kubernetes/pki"));
  const members = JSON.stringify(old.map(({ name, id }) => ({ name, serverId: id })));
  site.edit("cluster.yaml", versions.new, versions.old);
  site.edit("network.yaml", "  cidr:", `  adopt: { id: ${network} }\n  cidr:`);
  site.edit("network.yaml", "  ports:", `  adopt: { id: ${balancer} }\n  ports:`);
  site.edit("control-plane.yaml", "spread: { hosts: true }", `adopt: ${members}`);
  site.commit();
  site.startManager();
  await site.ready("the cluster is adopted");
  expect(cloud.simulator.deeds.filter(({ kind }) => kind !== "edit")).toEqual([]);

  const kubeconfig = await site.command("kubeconfig", "main");
  const writer = await startWriter(kubeconfig);
  site.atEnd(writer.close);
  await site.killManager();
  await site.moveIn(kubeconfig);
  site.startManager();
  await site.command("replace", "pool/control-plane", "--yes");
  await site.ready("every member is replaced", () => old.every(({ deletedAt }) => deletedAt));
  expect([cloud.running().length, cloud.all().length]).toEqual([3, 6]);
  // No request of the store hangs at a member that has gone.
  expect(site.log().filter(({ msg }) => msg.includes("no complete answer") && msg.includes("30000 ms"))).toEqual([]);
  const { count, lost } = await writer.finish();
  expect([count > 20, lost]).toEqual([true, []]);
});
