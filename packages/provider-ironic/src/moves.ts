import type { Move, Pursuit } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { personsMaintenance } from "./maintenance.ts";
import { ownParent } from "./node.ts";
import type { Action, IronicShape, Step } from "./shape.ts";

export type IronicPursuit = Pursuit<IronicShape>;
type AnyPursuit = Pursuit<IronicShape, Step["goal"]>;
export type IronicMove = Move<Step>;

const shortestPollMs = 100;
const longestPollMs = 10_000;
const longestLockPollMs = 2000;

const actions: Readonly<Record<Action["kind"], { readonly summary: string; readonly destructive: boolean }>> = {
  manage: { summary: "making the node manageable", destructive: false },
  askBmc: { summary: "asking the BMC which machine it has", destructive: false },
  readHistory: { summary: "reading why it failed", destructive: false },
  inspect: { summary: "inspecting", destructive: true },
  readInventory: { summary: "reading the inspection's results", destructive: false },
  configure: { summary: "applying RAID and BIOS settings", destructive: true },
  survey: { summary: "reading its firmware versions and BIOS settings", destructive: false },
  record: { summary: "noting its firmware versions and BIOS settings", destructive: false },
  shutDown: { summary: "shutting the system down", destructive: true },
  service: { summary: "applying firmware and BIOS settings", destructive: true },
  provide: { summary: "cleaning", destructive: true },
  deploy: { summary: "deploying", destructive: true },
  undeploy: { summary: "tearing down and cleaning", destructive: true },
  adopt: { summary: "adopting", destructive: false },
  claim: { summary: "marking the node", destructive: false },
  powerOff: { summary: "powering off", destructive: true },
  quarantine: { summary: "powering off after a failed clean", destructive: true },
  remove: { summary: "removing the node from Ironic", destructive: true },
};

export const done: IronicMove = { kind: "done" };

/** A tenth of the time that the state has lasted. The goal's own age bounds it, since Ironic's clock may be off. */
function pollMs({ now, startedAt, server }: AnyPursuit): number {
  const goalAge = now - startedAt;
  const stateAge = Math.min(now - (server.details.since ?? startedAt), goalAge);
  return Math.round(Math.min(Math.max(stateAge / 10, goalAge / 100, shortestPollMs), longestPollMs));
}

function wait(message: string, ms: number): IronicMove {
  return { kind: "wait", message, pollMs: ms, on: "listing" };
}

export function waitForState(pursuit: AnyPursuit): IronicMove {
  const { server, memory } = pursuit;
  // Ironic suspends a deploy or a clean while the node is in maintenance.
  const message = personsMaintenance(server.details, memory) ?? `the node is in "${server.status}"`;
  return wait(message, pollMs(pursuit));
}

export function blocked(cause: Fault): IronicMove {
  return { kind: "blocked", fault: cause };
}

export function conflict(operation: string, message: string): IronicMove {
  return blocked(fault("Conflict", operation, message));
}

/** The step, unless a person or a conductor has the node just now. */
export function step(pursuit: AnyPursuit, action: Action, after?: Fault): IronicMove {
  const { server, memory, goal, secretsDigest } = pursuit;
  const { lockedBy, changingPower } = server.details;
  const chosen = { ...action, goal, from: server.status, secretsDigest, at: pursuit.now };
  if (action.kind === "survey") return { kind: "step", step: chosen, ...actions.survey, readOnly: true };
  const maintenance = personsMaintenance(server.details, memory);
  // The history may show that the maintenance is Ironic's own.
  if (maintenance && action.kind !== "readHistory") return wait(maintenance, pollMs(pursuit));
  if (server.details.ownParent && actions[action.kind].destructive && action.kind !== "remove") {
    return conflict("change power", ownParent);
  }
  if (lockedBy || changingPower) {
    const message = lockedBy ? `Node ${server.id} is locked by host ${lockedBy}` : "the node is changing power";
    return wait(message, Math.min(pollMs(pursuit), longestLockPollMs));
  }
  const keys = action.kind === "service" && { keys: action.keys };
  return { kind: "step", step: chosen, ...actions[action.kind], ...keys, ...(after && { after }) };
}
