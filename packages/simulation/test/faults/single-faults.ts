import { World } from "../../src/world.ts";
import { asNode, running, serving, usable } from "../system/support.ts";
import { checkEnding, comeToRest } from "./ending.ts";
import { Invariants } from "./invariants.ts";

export const mishaps = ["crash before", "crash after", "fail", "lose reply", "answer stale"];

const host = (changes, image) => (world, account) =>
  world.writeHost(
    account,
    "web-1",
    { ...usable(account), ...asNode, updatePolicy: "Replace", deletionPolicy: "Delete", ...changes },
    { image },
  );

function pool(image) {
  return (world, account) => {
    for (const name of account.provider.kind === "physical" ? ["metal-1", "metal-2"] : []) {
      world.writeHost(account, name, { state: "Available", ...usable(account) });
    }
    world.writePool(account, "workers", { replicas: 1 }, { image, template: asNode });
  };
}

/** Each story is the commit that sets the scene, and the one whose work is spoilt. */
export const stories = {
  create: [() => {}, host({})],
  replace: [host({}), host({}, "second")],
  power: [
    host({}),
    (world, account) =>
      account.type === "hetznerRobot"
        ? world.request("Host", "web-1", "reboot")
        : host({ powered: false })(world, account),
  ],
  release: [
    host({}),
    (world, account) => host({ state: account.provider.kind === "physical" ? "Available" : "Absent" })(world, account),
  ],
  delete: [host({}), (world) => world.erase("Host", "web-1")],
  roll: [pool("first"), pool("second")],
};

/** Plays a story with one mishap at the nth boundary, or with none. */
export async function playStory(type, story, { at = -1, mishap } = {}) {
  const world = new World({ atomicApply: false });
  const account = world.addAccount(type);
  world.addCluster();
  const [setScene, change] = stories[story];
  await setScene(world, account);
  const invariants = new Invariants(world, account);
  const problems = await comeToRest(world);
  invariants.atRest();

  const boundaries = [];
  world.mishapAt = (boundary) => {
    invariants.check();
    return boundaries.push(boundary) - 1 === at ? mishap : undefined;
  };
  world.cluster.subscribe(() => {
    if (story !== "roll") return;
    if (serving(world).length < 1 || running(account).length > 2) problems.push("the roll broke its limits");
  });
  await change(world, account);
  invariants.committed();
  await world.commit();
  const unrest = await comeToRest(world);
  const crossed = [...boundaries];
  world.mishapAt = () => undefined;
  problems.push(...unrest);
  if (problems.length + unrest.length === 0) problems.push(...(await checkEnding(world, account)));
  if (mishap === undefined) {
    const warnings = world.reports.filter(({ kind, event }) => kind === "event" && event.type === "Warning");
    problems.push(...warnings.map(({ event }) => `an expected wait was reported as a fault: ${event.message}`));
  }
  invariants.finish();
  return { problems: [...invariants.violations, ...problems], boundaries: crossed, world };
}

const isRead = ({ kind, label }) =>
  (kind === "provider" && label.startsWith("GET")) || label === "survey" || label === "knock";

/** Every call and write of a story. Of a run of identical polls only the first and the last are kept. */
export function casesOf(boundaries) {
  return boundaries.flatMap((boundary, at) => {
    const alike = (other) => other !== undefined && isRead(other);
    const repeats = (step) => {
      for (let index = at + step; alike(boundaries[index]); index += step)
        if (boundaries[index].label === boundary.label) return true;
      return false;
    };
    if (isRead(boundary) && repeats(-1) && repeats(1)) return [];
    const applies = (mishap) => {
      // A read changes nothing, so it does not matter whether it arrived.
      if (isRead(boundary) && (mishap === "crash after" || mishap === "lose reply")) return false;
      return (
        mishap !== "answer stale" || boundary.kind === "store" || (boundary.kind === "provider" && isRead(boundary))
      );
    };
    return mishaps.filter(applies).map((mishap) => ({ at, mishap, label: boundary.label }));
  });
}
