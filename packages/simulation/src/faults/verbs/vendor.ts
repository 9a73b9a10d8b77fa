import { conditionOf, type Host, hour, minute } from "@hostwright/core";
import { HetznerCloudSimulator, IronicSimulator } from "@hostwright/testkit";
import { dialects } from "../dialects.ts";
import type { Play } from "../play.ts";
import { among, spans, systemsOf, verb, which } from "./verb.ts";

function setSecret({ world, account }: Play, whose: "ours" | "other"): void {
  world.secrets.set(account.name, account.simulator.secret(account.origin, whose));
}

export const vendorVerbs = {
  outage: verb({ how: ["unsent", "lost", 404, 200, 502], ms: spans }, (play, { how, ms }) => {
    const { clock, network } = play.world;
    const until = clock.now() + ms;
    const injection = typeof how === "number" ? ({ kind: "proxy", status: how } as const) : { kind: how };
    network.inject(injection, { when: () => clock.now() < until, times: Infinity });
    play.lasting(ms);
  }),
  throttle: verb({ ms: spans }, (play, { ms }) => {
    play.judge.outputs.throttled = true;
    play.account.simulator.throttle(ms);
    play.lasting(ms);
  }),
  "rotate credentials": verb({ ms: spans }, (play, { ms }) => {
    play.account.simulator.revoke();
    play.lasting(ms, () => setSecret(play, "ours"));
  }),
  // With no server on record, another project's credential cannot be told from a move.
  "wrong credentials": verb({ ms: spans }, async (play, { ms }) => {
    const isOnRecord = ({ metadata, status }: Host): boolean =>
      !metadata.deletionTimestamp && conditionOf(status, "Ready")?.reason === "Provisioned";
    if (!play.world.hosts().some(isOnRecord)) return;
    setSecret(play, "other");
    await play.pass(ms);
    setSecret(play, "ours");
  }),
  "vendor fails": verb({ what: ["install", "wipe"], times: [1, 1, 2] }, ({ account }, { what, times }) =>
    account.simulator.failNext(what, times),
  ),
  "sold out": verb({}, async (play) => {
    const { simulator } = play.account;
    if (!(simulator instanceof HetznerCloudSimulator)) return;
    for (const site of ["fsn1", "nbg1"]) for (const size of ["cx23", "cx33"]) simulator.setStock(size, site, false);
    play.judge.soldOutAt ??= play.world.clock.now();
    await play.pass(7 * minute);
  }),
  vanish: verb({ among, which }, (play, args) => {
    const { simulator, type } = play.account;
    // Robot lists a server for as long as it is rented.
    for (const system of type === "hetznerRobot" ? [] : systemsOf(play, args)) {
      if (play.git.physical && !system.server.mark) continue;
      simulator.vanish(system.server.id);
      if (play.git.physical) play.judge.vendorForgot(system);
    }
  }),
  "power off by hand": verb({ among, which }, (play, args) => {
    const { simulator, type } = play.account;
    for (const { server } of type === "hetznerRobot" ? [] : systemsOf(play, args)) {
      if (server.mark) simulator.powerByHand(server.id, false);
    }
  }),
  "power cut": verb({}, ({ account: { simulator }, judge }) => {
    if (!(simulator instanceof IronicSimulator)) return;
    for (const { id, mark } of simulator.servers()) if (mark) simulator.powerByHand(id, false);
    simulator.dropDatabase();
    for (const system of judge.systems.all) judge.vendorForgot(system);
  }),
  "odd status": verb({ among, which }, (play, args) => {
    const { simulator } = play.account;
    for (const system of systemsOf(play, args).filter(({ server, broken }) => server.mark && !broken)) {
      const { server } = system;
      simulator.setStatus(server.id, "pondering");
      const isThere = (): boolean => simulator.servers().some(({ id, mark }) => id === server.id && mark);
      play.lasting(3 * minute, () => isThere() && !system.broken && simulator.setStatus(server.id, undefined));
    }
  }),
  // A failure within `provisioningTimeout` of the create proves that a server holds no data, unless it was seen running.
  "hardware breaks": verb({ among, which }, (play, args) => {
    const { failed } = dialects[play.account.type];
    for (const system of failed ? systemsOf(play, args) : []) {
      if (!system.wasShown && play.world.clock.now() < system.bornAt + hour / 2) continue;
      play.account.simulator.setStatus(system.server.id, failed);
      system.broken = true;
    }
  }),
  "put aside": verb({ among, which }, (play, args) => {
    const { simulator } = play.account;
    for (const system of simulator.putAside ? systemsOf(play, args) : []) {
      if (!system.server.mark || system.going || !play.judge.systems.isUp(system)) continue;
      simulator.putAside?.(system.server.id, true);
      system.asideAt ??= play.world.clock.now();
    }
  }),
};
