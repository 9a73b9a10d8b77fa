import { minute } from "../duration.ts";
import { whyNotYet } from "../kubeadm/installation.ts";
import { roleOf } from "../kubeadm/view.ts";
import type { Brake } from "./brakes.ts";
import type { PoolInput } from "./input.ts";
import type { Member } from "./members.ts";
import { type Census, isDue, type Resize } from "./resize.ts";

/** Workers that were replaced before their control plane is upgraded would get the old version, and be replaced again. */
export function upgradeBrake({ pool, controlPlane }: PoolInput): Brake | undefined {
  const { spec } = pool.spec.template;
  const why =
    controlPlane && spec.node && roleOf(spec) === "Worker" && whyNotYet(controlPlane, spec.node.cluster, "Worker");
  if (!why) return undefined;
  const { nextWindow } = controlPlane;
  return {
    reason: nextWindow ? "WaitingForWindow" : "WaitingForCluster",
    nextWindow,
    restful: nextWindow !== undefined,
    message: `The update waits. ${why}`,
    covers: ({ requested, system }) => !requested && system?.kubernetes !== undefined,
    mayBegin: 0,
    mayFinish: true,
  };
}

/** A member that is only restarting is back within this time. */
const downForMs = 3 * minute;

/** When a member of a control plane, if it is to be replaced and does not work, stops waiting for its successor. */
function goesFirstAt(census: Census, member: Member): number {
  const { served, health, requested, handsOff, system, since } = member;
  const broken = health === "notReady" || (health === "unknown" && (requested || !system?.node));
  if (!served || handsOff || !broken || !isDue(census.spec, member)) return Infinity;
  return requested ? 0 : since + downForMs;
}

export interface MakingWay {
  readonly remove: Resize["remove"];
  readonly until: number;
}

/** No member can join etcd while another is down, so one that is down goes before its successor comes. */
export function makingWay(census: Census): MakingWay {
  const { spec, active, leaving, now } = census;
  const busy = leaving.some(({ served, health }) => served && health !== "ready");
  if (roleOf(spec.template.spec) !== "ControlPlane" || busy) return { remove: [], until: Infinity };
  const times = active.map((member) => goesFirstAt(census, member));
  const member = active[times.findIndex((at) => at <= now)];
  if (!member) return { remove: [], until: Math.min(...times) };
  return {
    remove: [{ member, order: { cause: member.requested ? "Request" : "Roll", makesRoom: true } }],
    until: Infinity,
  };
}
