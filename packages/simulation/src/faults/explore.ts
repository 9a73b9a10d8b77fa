import { conditionOf, second } from "@hostwright/core";
import { vendorTypes } from "../vendors.ts";
import { type History, type Step, takeStep } from "./histories.ts";
import { Play } from "./play.ts";
import { plainSetting, type Setting } from "./setting.ts";

type Move = readonly [Step["verb"], Step["args"]?];

const anywhere: readonly Move[] = [
  ["image", { image: "second" }],
  ["remove"],
  ["revert"],
  ["reboot"],
  ["replace"],
  ["maintain", { word: "on" }],
  ["forget", { word: "keep" }],
  ["approve"],
  ["vanish"],
  ["kill"],
  ["lose state"],
];
const forHosts: readonly Move[] = [
  ...anywhere,
  ["state", { state: "Available" }],
  ["rename"],
  ["retry"],
  ["adopt", { image: true, node: "own name" }],
];
const forPools: readonly Move[] = [...anywhere, ["scale", { replicas: 1 }], ["node unwell", { ms: 1200 * second }]];

export interface SmallWorld {
  readonly name: string;
  readonly setting: Setting;
  readonly moves: readonly Move[];
}

export const smallSetting = {
  ...plainSetting,
  nodes: true,
  deletionPolicy: "Delete",
  updatePolicy: "Replace",
} as const;

/** One host at each provider, and a pool of two of each kind. */
export const smallWorlds: readonly SmallWorld[] = [
  ...vendorTypes.map((type) => ({
    name: `${type}/host`,
    setting: { ...smallSetting, type, hosts: 1 as const },
    moves: forHosts,
  })),
  ...(["hetznerCloud", "ironic"] as const).map((type) => ({
    name: `${type}/pool`,
    setting: { ...smallSetting, type, members: 2, pool: "repair" } as const,
    moves: forPools,
  })),
];

/** Two moments count as one where the inventory, the requests, the statuses, the servers and the Nodes are alike. */
function fingerprint({ world, account, judge, revisions }: Play): string {
  const hosts = world.hosts().map(({ metadata, status }) => {
    return [metadata.name, status?.phase, conditionOf(status, "Ready")?.reason, status?.hold?.reason, status?.pool];
  });
  const servers = account.simulator.servers().map(({ name, disks, powered, image, mark }) => {
    return [name, disks, powered, image, mark?.host, !!mark?.aside];
  });
  const nodes = world.cluster.nodes().map(({ name, ready, cordonedByUs }) => [name, ready, cordonedByUs]);
  const requests = [...judge.wishes.requests].map(([name, { replace, reboots, maintenance, forgotten, approvals }]) => {
    const asked = [replace, reboots, maintenance, forgotten, approvals[0]].map(Boolean);
    return asked.includes(true) ? [name, asked] : [];
  });
  const inventories = revisions.slice(-2).map((revision) => [...revision.values()]);
  const lost = judge.systems.all.map(({ recordLost }) => recordLost);
  return JSON.stringify([inventories, requests.flat(), hosts, servers, nodes, lost, [...world.kubelets.unwell]]);
}

/**
 * Plays every order of a small world's moves, to a depth, each move both in the middle of the work and after it. It
 * goes on only from states that it has not met, and each of those has to converge. Returns how many there were.
 */
export async function explore(
  { setting, moves }: SmallWorld,
  depth: number,
  played: (history: History, play: Play) => void,
): Promise<number> {
  const steps = moves.flatMap(([verb, args]) =>
    ([second, "look on"] as const).map(
      (sequel): Step => ({ verb, args: { among: "hosts", which: 0, ...args }, sequel }),
    ),
  );
  const seen = new Set<string>();
  const leadsOn = async (path: readonly Step[]): Promise<boolean> => {
    const play = new Play(setting, 1);
    await play.settle();
    for (const step of path) await takeStep(play, step);
    const isNew = seen.size < seen.add(fingerprint(play)).size;
    if (isNew) await play.finish();
    played({ setting, steps: path }, play);
    return isNew && !play.failed;
  };
  let frontier: (readonly Step[])[] = (await leadsOn([])) ? [[]] : [];
  for (let level = 0; level < depth; level++) {
    const paths = frontier.flatMap((path) => steps.map((step) => [...path, step]));
    frontier = [];
    for (const path of paths) if (await leadsOn(path)) frontier.push(path);
  }
  return seen.size;
}
