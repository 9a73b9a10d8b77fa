import { hour, minute } from "@hostwright/core";
import type { WorldOptions } from "@hostwright/simulation";
import type { Narrator, Scenario } from "../scenario.ts";
import { deedsOf, Stage } from "../stage.ts";

async function deviceIsGone(options: WorldOptions, narrator: Narrator): Promise<void> {
  const stage = new Stage(options, narrator);
  const account = stage.addAccount("equinix");
  const { simulator } = account;
  const asked = (id = "none"): boolean =>
    stage.network.requests.some(
      ({ url, exchange }) => url.includes(id) && exchange?.kind === "answered" && exchange.response.status === 403,
    );

  narrator.scene("The device of web-1 fails to provision, leaves the project, and answers 403 by id.");
  simulator.failNext("install", 1);
  stage.writeHost(account, "web-1");
  await stage.commit();
  await stage.showEvent("web-1", "OperationFailed");
  await stage.sync();
  stage.show("web-1");
  const [lost, replacement, ...more] = deedsOf(simulator, "create").map(({ serverId }) => serverId);
  narrator.outcome(
    "The project lists fine and lacks the device, so it counts as gone and is replaced, once.",
    asked(lost) && stage.isReady("web-1") && stage.host("web-1")?.status?.serverId === replacement && more.length === 0,
  );

  narrator.scene("The new device vanishes the same way, just as its Host is set to Absent.");
  for (const { id } of simulator.servers()) simulator.withdraw(id);
  stage.edit("Host", "web-1", { state: "Absent" });
  await stage.sync();
  stage.show("web-1");
  narrator.outcome("The delete finishes.", asked(replacement) && stage.host("web-1")?.status?.phase === "Absent");
  stage.close();
}

async function keyIsRevoked(options: WorldOptions, narrator: Narrator): Promise<void> {
  const stage = new Stage(options, narrator);
  const account = stage.addAccount("equinix");
  const { simulator } = account;
  stage.writeHost(account, "web-2", { onVanished: "Recreate" });
  await stage.sync();
  const serverId = stage.host("web-2")?.status?.serverId;
  const writes = (): number => stage.network.count(({ method }) => method !== "GET");
  const writesBefore = writes();

  narrator.scene("The API key is revoked, so the healthy device of web-2 answers 403 too.");
  simulator.revoke();
  await stage.pass(hour);
  const refused = stage.show("web-2");
  narrator.outcome(
    "The project refuses as well, so it is the credentials: nothing is touched for an hour.",
    refused?.reason === "Credentials" && writes() === writesBefore,
  );

  narrator.scene("A new key is put in the secret.");
  stage.secrets.set(account.name, simulator.secret(account.origin));
  const recovered = await stage.until(() => stage.isReady("web-2"), minute);
  stage.show("web-2");
  narrator.outcome(
    "The host recovers by itself, on the same device.",
    recovered && stage.host("web-2")?.status?.serverId === serverId && writes() === writesBefore,
  );
  stage.close();
}

export const vanishedDevice: Scenario = {
  name: "vanished-device",
  origin:
    "A failed Equinix device left its project and answered 403, and the controller retried for ever. " +
    "Taking 403 for 404 is no cure: a revoked key gives 403 too. (cluster-api-provider-packet, issue 43)",
  async play(options, narrator) {
    await deviceIsGone(options, narrator);
    await keyIsRevoked(options, narrator);
  },
};
