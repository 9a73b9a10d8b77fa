import { hour, minute } from "@hostwright/core";
import type { Scenario } from "../scenario.ts";
import { deedsOf, Stage } from "../stage.ts";

const names = ["db-1", "db-2", "db-3"];

export const blindLookup: Scenario = {
  name: "blind-lookup",
  origin:
    "Nova answered 404 to everything, the error was ignored, and existing servers were created again. " +
    "Two servers of one name went unreported. (cluster-api-provider-openstack, issue 2086)",
  async play(options, narrator) {
    const stage = new Stage(options, narrator);
    const account = stage.addAccount("openstack");
    const { simulator } = account;
    for (const name of names) stage.writeHost(account, name, { onVanished: "Recreate" });
    await stage.sync();
    const serverIds = (): string => names.map((name) => stage.host(name)?.status?.serverId).join();
    const idsBefore = serverIds();
    const creates = (): number =>
      stage.network.count(({ method, url }) => method === "POST" && url.endsWith("/servers"));
    const allUnknown = (): boolean => names.every((name) => stage.condition("Host", name)?.status === "Unknown");

    narrator.scene("Three servers run. Then Nova answers 404 to everything.");
    simulator.breakService("nova", 404);
    await stage.pass(10 * minute);
    stage.show("db-1");
    narrator.outcome("A failed look-up is Unknown, never Absent.", allUnknown());

    narrator.scene("Meanwhile the manager loses all its state, and starts again.");
    await stage.stop();
    stage.store.restore();
    await stage.sync(hour);
    narrator.outcome("In an hour it sends no create.", allUnknown() && creates() === names.length);

    narrator.scene("Nova comes back.");
    simulator.breakService("nova", undefined);
    await stage.sync();
    stage.show("db-1");
    narrator.outcome(
      "Every host finds its own server again.",
      names.every((name) => stage.isReady(name)) && serverIds() === idsBefore && creates() === names.length,
    );

    narrator.scene("A second server appears with the name and the mark of db-1.");
    const twins = simulator
      .servers()
      .filter(({ name }) => name === "db-1")
      .flatMap(({ id }) => [id, simulator.duplicate(id)]);
    await stage.pass(5 * minute);
    const conflict = stage.show("db-1");
    narrator.outcome(
      "That is a Conflict that names both, and neither is deleted.",
      conflict?.reason === "Conflict" &&
        twins.every((id) => conflict.message.includes(id)) &&
        deedsOf(simulator, "delete").length === 0,
    );
    stage.close();
  },
};
