import { type Change, type Machine, type Pursuit, type ServiceGoal, sameData } from "@hostwright/core";
import { type Fault, fault } from "@hostwright/errors";
import { interfaceOf } from "./interfaces.ts";
import type { Ledger } from "./ledger.ts";
import { personsMaintenance } from "./maintenance.ts";
import { blocked, conflict, done, type IronicMove, step, waitForState } from "./moves.ts";
import { ownParent } from "./node.ts";
import { longestRebootMs } from "./power.ts";
import type { Action, IronicShape } from "./shape.ts";
import {
  changeOf,
  freshSurvey,
  type Item,
  isOldBackup,
  isRetried,
  itemsOf,
  keysOf,
  presentMoment,
  type Standing,
  standingOf,
  surveyKey,
  uncopiedKeys,
} from "./standing.ts";
import { isMoving, stageOf } from "./states.ts";

type IronicMachine = Machine<IronicShape>;
type Timed = IronicMachine & { readonly now: number };

const restingStates = ["active", "service failed", "available"];

/** A machine that is being overwritten gets its firmware, whoever set it up. Its BIOS settings come with its RAID. */
export function standingInCleaning(machine: IronicMachine): Standing {
  return standingOf(machine, ["bios"]);
}

function dated({ now, retriedAt = 0 }: Timed, ledger: Ledger): Ledger {
  return { ...ledger, at: Math.max(now, retriedAt) };
}

function isWorthReading({ host: { spec }, server }: IronicMachine): boolean {
  return itemsOf(spec).length > 0 || server.details.interfaces.firmware?.endsWith("redfish") === true;
}

/** The reading, or else the note, that has to come before anything is decided. */
export function nextBookkeeping(machine: Timed, { ledger }: Standing): Action | undefined {
  const copies = !isOldBackup(machine);
  const unread = isWorthReading(machine) && !freshSurvey(machine);
  if (unread || (copies && uncopiedKeys(machine).length > 0))
    return { kind: "survey", key: surveyKey(machine), copies };
  // A retry is used up even if nothing differs, or it would allow a service at some later time.
  const retried = isRetried(machine, ledger) && itemsOf(machine.host.spec).length > 0;
  const current = sameData(ledger, machine.server.details.ledger) && !retried;
  return current ? undefined : { kind: "record", ledger: dated(machine, ledger), copies };
}

export function attemptOf(machine: Timed, ledger: Ledger, items: readonly Item[]): Action {
  const keys = keysOf(items);
  return {
    kind: "service",
    keys,
    ledger: dated(machine, { ...ledger, attempt: { keys, from: presentMoment(machine) } }),
  };
}

export function serviceChanges(machine: IronicMachine): Change[] {
  const { status } = machine.server;
  const { ledger, due } = standingOf(machine);
  const changes = due.map((item) => changeOf(machine, item));
  const onlyReturns = changes.length === 0 && ledger.resumes !== undefined && status === "service failed";
  return onlyReturns ? [{ field: "provision state", from: status, to: "active", effect: "service" }] : changes;
}

function invalid(message: string): Fault {
  return fault("InvalidSpec", "service node", message);
}

/** A running node keeps its interfaces until its next install. */
function interfaceProblem(
  { host: { spec }, server }: IronicMachine,
  kind: Item["kind"],
  running: boolean,
): Fault | undefined {
  const name = running ? server.details.interfaces[kind] : interfaceOf(spec, server.details, kind);
  if (name !== `no-${kind}`) return undefined;
  const change = running
    ? `put the node in maintenance and set its ${kind}_interface in Ironic`
    : `name another in interfaces.${kind}`;
  return invalid(`the node's ${kind} interface is no-${kind}: ${change}, or take ${kind} out of the Host`);
}

export function firmwareProblem(machine: IronicMachine, running = false): Fault | undefined {
  return machine.server.details.interfaces.firmware === undefined
    ? invalid("this Ironic is too old to update firmware: API 1.86 (2023.2) is needed, and 1.87 for a running host")
    : interfaceProblem(machine, "firmware", running);
}

/** Says so if it is known that Ironic cannot apply these. */
export function serviceProblem(machine: IronicMachine, due = standingOf(machine).due): Fault | undefined {
  const { host, server } = machine;
  const { details } = server;
  const running = stageOf(server.status) === "running";
  const flashes = due.some(({ kind }) => kind === "firmware");
  const unsupported = flashes ? firmwareProblem(machine, running) : undefined;
  if (unsupported) return unsupported;
  if (running && !details.serviceable) {
    const advice = `Upgrade it, undo the change, or apply it by a reinstall with \`hostwright replace ${host.name}\``;
    return invalid(`this Ironic is too old to service a running host: API 1.87 (2023.2) is needed. ${advice}`);
  }
  if (details.ownParent) return fault("Conflict", "service node", ownParent);
  const lacking = due.some(({ kind }) => kind === "bios") ? interfaceProblem(machine, "bios", running) : undefined;
  if (lacking) return lacking;
  // New firmware may bring new settings.
  const unlisted = flashes ? [] : (freshSurvey(machine)?.unlisted ?? []);
  const strange = due.filter(({ kind, name }) => kind === "bios" && unlisted.includes(name)).map(({ name }) => name);
  return strange.length > 0 ? invalid(`the machine's BIOS has no setting named ${strange.join(" or ")}`) : undefined;
}

/** A node that was enrolled again is in another state, though its machine is as the failure left it. */
function strandedAgain(machine: Timed): Ledger | undefined {
  const copy = machine.server.details.ledger?.at === undefined ? machine.memory?.ledger : undefined;
  if (copy?.failure?.strandedIn === undefined) return undefined;
  return { ...copy, at: machine.now, failure: { ...copy.failure, strandedIn: presentMoment(machine) } };
}

/** Keeps a failed clean that was writing firmware from being answered with a power cut, until a person has acted. */
export function holdAfterFlash(pursuit: Pursuit<IronicShape>): IronicMove | undefined {
  const { host, server } = pursuit;
  const ledger = strandedAgain(pursuit);
  if (ledger) return step(pursuit, { kind: "record", ledger, copies: true });
  if (server.service?.stage !== "underWay" && server.service?.stage !== "failed") return undefined;
  const standing = standingInCleaning(pursuit);
  const bookkeeping = nextBookkeeping(pursuit, standing);
  if (bookkeeping) return step(pursuit, bookkeeping);
  const { failure } = standing.ledger;
  if (failure?.strandedIn !== presentMoment(pursuit)) return undefined;
  const advice = `Correct or undo the change, or run \`hostwright retry ${host.name}\` to try it once more`;
  const left = "The machine is left as it is, since it may still be writing firmware";
  return conflict("update firmware", `${failure.words.replace(/\.$/, "")}. ${left}. ${advice}`);
}

/** A service begins with a power cut, which loses what the system has not yet written. So the system is asked, once. */
function isToShutDown({ server, memory, startedAt, now }: Pursuit<IronicShape, ServiceGoal>): boolean {
  const asked = (memory?.shutDownAt ?? -Infinity) >= Math.max(startedAt, now - longestRebootMs);
  return server.status === "active" && server.power === "on" && !server.details.staysOn && !asked;
}

export function nextServiceMove(pursuit: Pursuit<IronicShape, ServiceGoal>): IronicMove {
  const { server, memory, goal } = pursuit;
  if (server.service?.stage === "underWay" && isMoving(stageOf(server.status))) return waitForState(pursuit);
  const persons = personsMaintenance(server.details, memory) || (server.setAside && !server.service);
  if (goal === "survey" && (persons || !restingStates.includes(server.status))) return done;
  const standing = standingOf(pursuit);
  const bookkeeping = nextBookkeeping(pursuit, standing);
  if (bookkeeping) return step(pursuit, bookkeeping);
  if (goal === "survey") return done;
  const problem = serviceProblem(pursuit, standing.due);
  if (problem) return blocked(problem);
  return step(
    pursuit,
    isToShutDown(pursuit) ? { kind: "shutDown" } : attemptOf(pursuit, standing.ledger, standing.due),
  );
}
