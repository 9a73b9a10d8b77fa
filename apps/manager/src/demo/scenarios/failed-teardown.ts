import { type HttpRequest, minute, second } from "@hostwright/core";
import type { Account } from "@hostwright/simulation";
import type { IronicSimulator } from "@hostwright/testkit";
import type { Narrator, Scenario } from "../scenario.ts";
import { deedsOf, Stage, tomorrow } from "../stage.ts";

const host = "metal-1";

/** The provision verb that a request carries, or what else it does that matters here. */
function verbOf({ method, url, body }: HttpRequest): string | undefined {
  if (url.endsWith("/states/provision")) return JSON.parse(body ?? "{}").target;
  if (method === "DELETE") return "remove node";
  const patch: { path: string; value?: unknown }[] = method === "PATCH" ? JSON.parse(body ?? "[]") : [];
  return patch.some(({ path, value }) => path === "/maintenance" && !value) ? "end maintenance" : undefined;
}

/** One machine behind Ironic. */
class Rack extends Stage {
  readonly account: Account<IronicSimulator> = this.addAccount("ironic", { overwriteUntil: tomorrow(this.clock) });
  readonly ironic = this.account.simulator;
  /** Whether the host was ever shown as Available with disks that were not clean. */
  offeredDirty = false;
  #verbsTold = 0;

  async open(): Promise<void> {
    const { engine } = await this.start();
    engine.onHost(({ status }) => {
      this.offeredDirty ||= status?.phase === "Available" && this.ironic.servers()[0]?.disks !== "clean";
    });
  }

  /** What Ironic has been told since this was last asked. */
  verbs(): string {
    const fresh = this.network.requests.slice(this.#verbsTold);
    this.#verbsTold += fresh.length;
    return fresh.flatMap((request) => verbOf(request) ?? []).join(", ");
  }

  async awaitFailures(count: number): Promise<void> {
    const goal = this.eventsOf(host, "OperationFailed").length + count;
    await this.commit();
    await this.until(() => this.eventsOf(host, "OperationFailed").length >= goal);
  }

  /** As a person does with Ironic's own client. */
  setMaintenance(reason: string | undefined): void {
    const { endpoint, username, password } = this.ironic.secret(this.account.origin);
    this.ironic.handle({
      method: reason ? "PUT" : "DELETE",
      url: `${endpoint}/v1/nodes/${this.host(host)?.status?.serverId}/maintenance`,
      headers: { authorization: `Basic ${btoa(`${username}:${password}`)}` },
      body: JSON.stringify({ reason }),
      timeoutMs: minute,
    });
  }
}

async function failInstall(rack: Rack, narrator: Narrator): Promise<void> {
  narrator.scene("The BIOS settings of metal-1 fail to apply (`clean failed`), then its deploy (`deploy failed`).");
  rack.writeHost(rack.account, host, { ironic: { bios: { LogicalProc: "Disabled" } } });
  rack.ironic.script(host, "configure", "fail");
  await rack.commit();
  await rack.showEvent(host, "OperationFailed");
  const enrolment = rack.network.requests.find(({ method, url }) => method === "POST" && url.endsWith("/nodes"));
  narrator.outcome(
    "It was enrolled with automated_clean.",
    JSON.parse(enrolment?.body ?? "{}").automated_clean === true,
  );

  rack.ironic.script(host, "configure", undefined);
  rack.ironic.failNext("install", 1);
  rack.verbs();
  await rack.sync();
  const verbs = rack.verbs();
  narrator.outcome(
    `The manual clean is repeated, and the failed deploy is torn down first: ${verbs}.`,
    verbs === "end maintenance, manage, clean, provide, active, deleted, active" && rack.isReady(host),
  );
}

async function failWipe(rack: Rack, narrator: Narrator): Promise<void> {
  narrator.scene("It is to be made Available. The teardown fails (`error`), and then three wipes (`clean failed`).");
  rack.ironic.script(host, "teardown", "fail");
  rack.writeHost(rack.account, host, { state: "Available" });
  await rack.awaitFailures(1);
  rack.ironic.script(host, "teardown", undefined);
  rack.ironic.failNext("wipe", 3);
  await rack.awaitFailures(3);
  await rack.pass(second);
  rack.show(host);
  const verbs = rack.verbs();
  const retry = "end maintenance, manage, provide";
  narrator.outcome(`Each state gets its own verbs: ${verbs}.`, verbs === `deleted, deleted, ${retry}, ${retry}`);
  const [a = 0, b = 0, c = 0] = deedsOf(rack.ironic, "wipe")
    .slice(-3)
    .map(({ at }) => at);
  const failures = rack.reports.filter((it) => it.kind === "event" && it.event.fault?.class === "OperationFailed");
  narrator.outcome(
    "All six failures are reported and counted, and the retries slow down.",
    failures.length === 6 && c - b > b - a,
  );

  narrator.scene("A person puts the node in maintenance for half an hour, to change a disk.");
  rack.setMaintenance("changing a disk");
  await rack.pass(30 * minute);
  rack.show(host);
  narrator.outcome("A person's maintenance is left alone.", rack.verbs() === "");
  rack.setMaintenance(undefined);
  await rack.sync();
  narrator.outcome(
    "The host is Available once a wipe has finished, and never before.",
    rack.host(host)?.status?.phase === "Available" && !rack.offeredDirty,
  );
}

async function failDeletion(rack: Rack, narrator: Narrator): Promise<void> {
  narrator.scene("It is installed again, and later deleted. Now every wipe fails.");
  rack.edit("Host", host, { state: "Provisioned", deletionPolicy: "Delete" });
  await rack.sync();
  rack.ironic.script(host, "clean", "fail");
  rack.erase("Host", host);
  await rack.commit();
  const warning = await rack.showEvent(host, "DisksNotWiped");
  await rack.sync();
  narrator.outcome(
    "The retries end: it is powered off, removed from Ironic and let go, with a warning.",
    warning !== undefined &&
      rack.verbs().endsWith("remove node") &&
      deedsOf(rack.ironic, "delete")
        .map(({ server }) => server.powered)
        .join() === "false" &&
      rack.host(host) === undefined,
  );
}

export const failedTeardown: Scenario = {
  name: "failed-teardown",
  origin:
    "Ironic's `deploy failed` and `clean failed` got the wrong verbs, maintenance stayed on, and an uncleaned " +
    "host could be shown as free. (baremetal-operator, issue 289)",
  async play(options, narrator) {
    const rack = new Rack(options, narrator);
    await rack.open();
    await failInstall(rack, narrator);
    await failWipe(rack, narrator);
    await failDeletion(rack, narrator);
    rack.close();
  },
};
