import { type HostState, minute, second } from "@hostwright/core";
import type { HetznerCloudSimulator, IronicSimulator } from "@hostwright/testkit";
import type { VendorType } from "../vendors.ts";
import { smallSetting } from "./explore.ts";
import { type Step, takeStep } from "./histories.ts";
import { Play } from "./play.ts";
import type { Setting } from "./setting.ts";

type Leg = (play: Play) => unknown;

/** A way to transitions and checks that lie too many moves deep for a small world, or need a move at one very moment. */
export interface Detour {
  readonly name: string;
  readonly type: VendorType;
  /** Whether the hosts are Nodes, as they are unless this says otherwise. */
  readonly nodes?: boolean;
  /** Where it differs from a small world with one host. */
  readonly setting?: Partial<Setting>;
  readonly legs: readonly Leg[];
}

function move(verb: Step["verb"], args: Step["args"] = {}, sequel: Step["sequel"] = 0): Leg {
  return (play) => takeStep(play, { verb, args: { among: "hosts", which: 0, ...args }, sequel });
}

/** Lets time pass until a host next enters this state. */
function until(kind: HostState["kind"]): Leg {
  return async ({ world, judge }) => {
    const { reports } = world;
    const before = reports.length;
    const entered = (): boolean =>
      reports.slice(before).some((report) => report.kind === "transition" && report.transition.to === kind);
    if (!(await world.until(entered))) judge.find("defect", `no host enters ${kind}`);
  };
}

const state = (to: string, sequel?: Step["sequel"]): Leg => move("state", { state: to }, sequel);
const newest = ({ account }: Play): string => account.simulator.servers().at(-1)?.id ?? "";
const vanishes: Leg = (play) => play.account.simulator.vanish(newest(play));
const shows =
  (status: string | undefined): Leg =>
  (play) =>
    play.account.simulator.setStatus(newest(play), status);
const losesLabels: Leg = (play) => (play.account.simulator as HetznerCloudSimulator).removeLabelsByHand(newest(play));
const edit =
  (changes: object): Leg =>
  async (play) => {
    for (const host of play.git.named.slice(0, 1)) play.git.edit(host, changes);
    await play.commit();
  };
const namesItsServer: Leg = (play) => edit({ adopt: { serverId: newest(play) } })(play);
/** The person who does it has given the system up. */
const isUndeployed: Leg = (play) => {
  const system = play.judge.systems.on(newest(play));
  if (system) play.judge.systems.end(system);
  (play.account.simulator as IronicSimulator).undeployByHand(newest(play));
};
const pass =
  (ms: number): Leg =>
  (play) =>
    play.pass(ms);
const heldUp = [move("stubborn pod"), move("replace", {}, 2 * minute)];
const adoption = [move("adopt", { image: true, node: "none" }), until("Adopting")];
const addition = move("add hosts", { count: 1 });
const available = state("Available", "settle");
const guardedPair = { hosts: 2, guards: "tight" } as const;
const both = (to: string, sequel: Step["sequel"]): Leg => move("state", { which: "all", state: to }, sequel);
const budgetAllows: Leg = ({ world }) => world.cluster.spentBudgets.clear();

// biome-ignore format: a table
export const detours: readonly Detour[] = [
  { name: "a create is called off", type: "hetznerCloud",
    legs: [move("sold out"), move("add hosts", { count: 1 }, 2 * minute), state("Absent")] },
  { name: "a new server is unwanted", type: "hetznerCloud", legs: [addition, until("Installing"), state("Absent")] },
  { name: "a new server vanishes", type: "hetznerCloud", legs: [addition, until("Installing"), vanishes] },
  { name: "a server vanishes in its rebuild", type: "hetznerCloud",
    legs: [move("image", { image: "second" }), until("Installing"), vanishes] },
  { name: "a server vanishes in its drain", type: "hetznerCloud", legs: [...heldUp, vanishes] },
  { name: "a server vanishes in its adoption", type: "hetznerCloud", legs: [...adoption, vanishes] },
  { name: "a server loses its mark, and vanishes", type: "hetznerCloud",
    legs: [namesItsServer, pass(minute), losesLabels, until("Adopting"), vanishes] },
  { name: "a server loses its mark in its drain", type: "hetznerCloud", legs: [namesItsServer, ...heldUp, losesLabels, until("Adopting")] },
  { name: "an adoption is called off", type: "ironic", nodes: false,
    legs: [...adoption, pass(second / 50), edit({ adopt: undefined })] },
  { name: "a machine is unwanted before it is reached", type: "hetznerRobot",
    legs: [move("observe", { mode: "Observe" }), addition, until("Foreign"), state("Absent")] },
  { name: "a machine is never reached", type: "ironic", legs: [move("add a machine with a dead BMC")] },
  { name: "a machine is inspected", type: "ironic", legs: [move("add a machine to inspect")] },
  { name: "an install is called off", type: "ironic", legs: [addition, until("Installing"), state("Absent")] },
  { name: "a wipe is called off", type: "ironic", legs: [state("Available"), until("Wiping"), edit({ state: "Inspected" })] },
  { name: "a wipe keeps failing", type: "ironic", legs: [move("vendor fails", { what: "wipe", times: 3 }), move("remove")] },
  { name: "a release is called off", type: "ironic", legs: [state("Absent"), until("Deleting"), state("Available")] },
  { name: "a clean machine is found again", type: "ironic", legs: [available, move("lose state")] },
  { name: "a clean machine is in doubt", type: "ironic", legs: [available, shows("pondering"), until("Foreign"), shows(undefined)] },
  { name: "a clean machine is switched on and off", type: "ironic",
    legs: [available, edit({ powered: true }), pass(5 * minute), edit({ powered: false })] },
  { name: "a system seems gone", type: "ironic", legs: [shows("available"), until("Vanished"), shows(undefined)] },
  { name: "a system is removed by hand", type: "ironic", legs: [isUndeployed] },
  { name: "an approved delete is called off, and asked for again", type: "hetznerCloud", setting: guardedPair,
    legs: [move("stubborn pod", { which: "all" }), both("Absent", minute), move("approve", {}, minute),
      both("Provisioned", "settle"), budgetAllows, both("Absent", "look on")] },
  { name: "a second delete comes just within the hour", type: "hetznerCloud", setting: guardedPair,
    legs: [state("Absent"), pass(58 * minute), both("Absent", "look on")] },
  { name: "a reboot is asked for while another Node is down", type: "hetznerCloud", setting: { hosts: 0, members: 2 },
    legs: [move("node unwell", { ms: 20 * minute }, 2 * minute), move("reboot", { which: 1 }, "look on")] },
];

export async function takeDetour({ type, nodes = true, setting, legs }: Detour): Promise<Play> {
  const play = new Play({ ...smallSetting, type, nodes, hosts: 1, ...setting }, 1);
  await play.settle();
  for (const leg of legs) await leg(play);
  await play.finish();
  return play;
}
