import { firmBinding, minute, recordOf } from "@hostwright/core";
import { kubeletRequest, memoryRequests, type Verdict } from "@hostwright/csr-approver";
import type { WorldOptions } from "@hostwright/simulation";
import { joiningUserData } from "@hostwright/simulation";
import { Certificates } from "../../runtime/certificates.ts";
import { createLog, logReport } from "../../runtime/log.ts";
import type { Narrator, Scenario } from "../scenario.ts";
import { Stage, tomorrow } from "../stage.ts";

const asNode = { node: { cluster: "main" }, userData: { inline: joiningUserData } };

interface Trial {
  readonly stage: Stage;
  readonly narrator: Narrator;
  readonly nodeName: string;
  readonly address: string;
  /** Ends what has kept the host's facts from the manager. */
  reveal(): void;
}

/** Files a kubelet's request with the running manager's approver, and judges all that follows. */
async function askEarly({ stage, narrator, nodeName, address, reveal }: Trial): Promise<void> {
  const { clock, store, cluster } = stage;
  const { engine } = stage.manager;
  const levels: string[] = [];
  const log = createLog({ write: (line) => levels.push(JSON.parse(line).level) }, {}, "info");
  const certificates = new Certificates({ engine: () => engine, store, clock, log });
  const verdicts: (Verdict & { at: number })[] = [];
  certificates.onVerdict(({ verdict }) => {
    verdicts.push({ ...verdict, at: clock.now() });
    narrator.quote(stage.elapsedMs, nodeName, `${verdict.kind} ${verdict.code}`, verdict.reason);
  });
  let knownAt: number | undefined;
  engine.onHost((host) => {
    if (host.status?.hostname === nodeName && host.status.providerID && firmBinding(recordOf(host).state))
      knownAt ??= clock.now();
  });

  const requests = memoryRequests();
  const request = await kubeletRequest({ nodeName, addresses: [address], createdAt: clock.now() });
  const hostCluster = store.get("HostCluster", "main");
  const stop = hostCluster && (await certificates.serve(hostCluster, requests, cluster));
  requests.file(request);
  await clock.standStillFor(certificates.finish());
  reveal();
  await stage.sync();
  await stop?.();

  const decision = verdicts.at(-1);
  narrator.outcome(
    "The request waits, and is approved the moment the host's facts arrive.",
    verdicts[0]?.kind === "wait" && requests.answerTo(request)?.type === "Approved" && decision?.at === knownAt,
  );
  for (const report of stage.reports) logReport(log, report);
  narrator.outcome(
    `All ${levels.length} lines of the log are info, and the host is Ready.`,
    levels.every((level) => level === "info") && stage.hosts().every(({ metadata }) => stage.isReady(metadata.name)),
  );
  stage.close();
}

/** Every third write of a status meets a conflict. */
function contestWrites(stage: Stage): void {
  let writes = 0;
  stage.mishapAt = ({ label }) => (label === "saveStatus" && ++writes % 3 === 0 ? "answer stale" : undefined);
}

async function generatedName(options: WorldOptions, narrator: Narrator): Promise<void> {
  const stage = new Stage(options, narrator);
  const account = stage.addAccount("hetznerCloud");
  const { simulator } = account;
  narrator.scene(
    "Generated names. The reply to a pool's create is lost and the listing lags, so the server boots and its " +
      "kubelet asks before the manager has a provider ID. Every third status write meets a conflict.",
  );
  stage.addCluster();
  stage.writePool(account, "workers", { replicas: 1 }, { template: asNode });
  stage.network.inject({ kind: "lost" }, { when: ({ method }) => method === "POST" });
  simulator.lagListings(0.75 * minute);
  contestWrites(stage);
  await stage.commit();
  await stage.until(() => simulator.servers().some(({ powered }) => powered));
  const [server] = simulator.servers();
  if (!server) throw new Error("no server was created");
  const { public_net } = simulator.show(server.id) as { public_net: { ipv4: { ip: string } } };
  await askEarly({ stage, narrator, nodeName: server.name, address: public_net.ipv4.ip, reveal() {} });
}

async function constantName(options: WorldOptions, narrator: Narrator): Promise<void> {
  const stage = new Stage(options, narrator);
  const account = stage.addAccount("hetznerRobot");
  const machine = account.simulator.machine(stage.machineOf("metal-1"));
  const nodeName = `bm-main-${machine.number}`;
  narrator.scene(
    "Constant names. A Robot server refuses SSH while it reboots. As its new system starts, a new manager with no " +
      "state takes over and cannot reach Robot, so again the kubelet asks first.",
  );
  stage.addCluster();
  const hostname = "bm-@@hostwright.cluster@@-@@hostwright.serverId@@";
  stage.writeHost(account, "metal-1", { ...asNode, hostname, overwriteUntil: tomorrow(stage.clock) });
  contestWrites(stage);
  await stage.commit();
  await stage.until(() => machine.name === nodeName && machine.system !== undefined);
  await stage.stop();
  stage.store.restore();
  stage.network.inject({ kind: "unsent" }, { times: Infinity });
  await stage.sync(minute / 2);
  await askEarly({ stage, narrator, nodeName, address: machine.ip, reveal: () => stage.network.clear() });
}

export const earlyCsr: Scenario = {
  name: "early-csr",
  origin:
    "A kubelet's certificate request arrived before its machine had a provider ID. That was logged as an error, " +
    "among write conflicts and SSH refusals during a reboot. (cluster-api-provider-hetzner, issue 1357)",
  async play(options, narrator) {
    narrator.scene("There is no cluster here, so the real approver is fed its requests and Nodes from memory.");
    await generatedName(options, narrator);
    await constantName(options, narrator);
  },
};
