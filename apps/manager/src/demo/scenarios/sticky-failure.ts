import { hour, minute } from "@hostwright/core";
import { joiningUserData } from "@hostwright/simulation";
import type { Scenario } from "../scenario.ts";
import { deedsOf, Stage, tomorrow } from "../stage.ts";

const names = ["metal-1", "metal-2", "metal-3"];

export const stickyFailure: Scenario = {
  name: "sticky-failure",
  origin:
    'A passing "no host for this machine" was saved as a permanent failure. Healthy nodes stayed Failed, ' +
    "and used up the repair allowance. (cluster-api-provider-metal3, issue 2055)",
  async play(options, narrator) {
    const stage = new Stage(options, narrator);
    const account = stage.addAccount("ironic", { overwriteUntil: tomorrow(stage.clock) });
    const disturbances = (): number => deedsOf(account.simulator, "reset", "power", "wipe", "install").length;
    const allClear = (): boolean =>
      [stage.store.get("HostPool", "workers"), ...names.map((name) => stage.host(name))].every(
        (resource) =>
          resource?.status?.conditions?.map(({ type, status }) => `${type}=${status}`).join() === "Ready=True",
      );
    stage.addCluster();

    narrator.scene("A pool wants three machines, and the rack has two. It may repair one member at a time.");
    for (const name of names.slice(0, 2)) stage.writeHost(account, name, { state: "Available" });
    const template = { node: { cluster: "main" }, userData: { inline: joiningUserData } };
    stage.writePool(account, "workers", { replicas: 3, repair: { after: "10m", maxUnhealthy: 1 } }, { template });
    await stage.sync(hour);
    const short = stage.show("workers", "HostPool");
    narrator.outcome(
      "The pool waits and says why, and its two members serve.",
      short?.reason === "NoFreeHost" && stage.store.get("HostPool", "workers")?.status?.readyReplicas === 2,
    );

    narrator.scene("A third machine is added.");
    stage.writeHost(account, "metal-3", { state: "Available" });
    await stage.sync();
    stage.show("workers", "HostPool");
    narrator.outcome("The condition clears by itself, and no trace of a failure stays.", allClear());

    narrator.scene("The Node of metal-1 is NotReady for five minutes, and then recovers.");
    const before = disturbances();
    stage.kubelets.unwell.add("metal-1");
    await stage.pass(5 * minute);
    const unwell = stage.show("metal-1");
    stage.kubelets.unwell.clear();
    await stage.pass(hour);
    stage.show("metal-1");
    narrator.outcome(
      "It is Ready again, and was neither rebooted nor replaced.",
      unwell?.reason === "NodeNotReady" && allClear() && disturbances() === before,
    );

    narrator.scene("Later metal-2 really hangs.");
    stage.kubelets.unwell.add("metal-2");
    await stage.until(() => deedsOf(account.simulator, "reset").length > 0, hour);
    const rebooted = deedsOf(account.simulator, "reset").map(({ server }) => server.mark?.host);
    stage.kubelets.unwell.clear();
    await stage.sync();
    stage.show("workers", "HostPool");
    narrator.outcome("The allowance is unspent, so a reboot repairs it.", rebooted.join() === "metal-2" && allClear());
    stage.close();
  },
};
