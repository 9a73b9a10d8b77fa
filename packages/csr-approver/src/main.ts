#!/usr/bin/env node
import { once } from "node:events";
import { readFileSync, unwatchFile, watchFile } from "node:fs";
import { parseArgs } from "node:util";
import { connectDefault } from "@hostwright/kube-watch";
import { startApprover } from "./approver.ts";
import type { HostFacts, HostLookup } from "./facts.ts";
import { parseHosts } from "./hosts-file.ts";
import { kubernetesNodes, kubernetesRequests } from "./kubernetes.ts";
import { memoryFacts } from "./memory-facts.ts";

const usage = `Usage: hostwright-csr-approver --hosts FILE [--context NAME]

Decides kubelets' serving certificate requests until a signal, in the cluster that KUBECONFIG names or that it runs in.
FILE is YAML or JSON, and is read again when it changes:

  web-1:
    addresses: [10.0.0.5, "2001:db8::/64"]
    dnsNames: [web-1.example.com]   # optional
    providerIDs: ["hcloud://42"]    # optional
`;

const log = {
  info: (message: string): void => console.log(`${new Date().toISOString()} info ${message}`),
  warn: (message: string): void => console.log(`${new Date().toISOString()} warn ${message}`),
};

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function readHosts(file: string): Map<string, HostFacts> {
  try {
    return parseHosts(readFileSync(file, "utf8"));
  } catch (error) {
    throw new Error(`cannot read ${file}: ${messageOf(error)}`);
  }
}

async function approve(file: string, context: string | undefined): Promise<void> {
  const hosts = memoryFacts<HostLookup>([]);
  let known = new Map<string, HostFacts>();
  function reload(): void {
    const before = known;
    known = readHosts(file);
    for (const name of before.keys()) if (!known.has(name)) hosts.set(name, []);
    for (const [name, facts] of known) hosts.set(name, [facts]);
    log.info(`Hosts in ${file}: ${known.size}.`);
  }
  reload();
  const api = await connectDefault({ context });
  // It polls, since a mounted ConfigMap changes through a link that a watch on the file would miss.
  watchFile(file, { interval: 1000 }, () => {
    try {
      reload();
    } catch (error) {
      log.warn(`The hosts that were read before stay in force: ${messageOf(error)}`);
    }
  });
  const options = { onProblem: log.warn };
  const requests = kubernetesRequests(api, options);
  const approver = startApprover({ requests, nodes: kubernetesNodes(api, options), hosts, log });
  await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  unwatchFile(file);
  await approver.stop();
  api.close();
}

try {
  const { values } = parseArgs({
    options: { hosts: { type: "string" }, context: { type: "string" }, help: { type: "boolean", short: "h" } },
  });
  if (values.help) process.stdout.write(usage);
  else if (values.hosts === undefined) throw new Error(`--hosts is needed.\n\n${usage}`);
  else await approve(values.hosts, values.context);
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
