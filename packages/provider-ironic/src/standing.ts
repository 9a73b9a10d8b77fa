import { type Change, digest, type Machine } from "@hostwright/core";
import { type Ledger, momentOf } from "./ledger.ts";
import type { IronicSpec } from "./schema.ts";
import type { IronicShape, Survey } from "./shape.ts";

type IronicMachine = Omit<Machine<IronicShape>, "secretsDigest">;

/** One firmware version or one BIOS setting that a Host asks for. */
export interface Item {
  readonly kind: "firmware" | "bios";
  readonly name: string;
  readonly value: string;
  readonly key: string;
}

/** Where a machine stands with its Host's firmware and BIOS settings. */
export interface Standing {
  /** What the node's ledger should say now. */
  readonly ledger: Ledger;
  readonly due: readonly Item[];
  /** They differ, and neither an edit nor a retry asks for them. */
  readonly differing: readonly Item[];
}

export function itemsOf({ firmware = [], bios = {} }: Pick<IronicSpec, "firmware" | "bios">): Item[] {
  const item = (kind: Item["kind"], name: string, value: unknown, url = ""): Item => {
    // A number and its text are sent differently, so one may be the correction of the other.
    return { kind, name, value: String(value), key: digest(kind, [name, value, url]).slice(0, 10) };
  };
  return [
    ...firmware.map(({ component, version, url }) => item("firmware", component, version, url)),
    ...Object.entries(bios).map(([name, value]) => item("bios", name, value)),
  ];
}

export function keysOf(items: readonly Item[]): string[] {
  return items.map(({ key }) => key).sort();
}

export function presentMoment({ server }: Pick<IronicMachine, "server">): string {
  return momentOf(server.status, server.details.since);
}

/** Ironic refreshes its copy of the BMC's values only along with a change of state. */
export function surveyKey(machine: IronicMachine): string {
  const { firmware = [], bios = {} } = machine.host.spec;
  return digest(presentMoment(machine), [firmware.length > 0, Object.keys(bios).sort()]);
}

export function freshSurvey(machine: IronicMachine): Survey | undefined {
  const survey = machine.memory?.survey;
  return survey && survey.key === surveyKey(machine) ? survey : undefined;
}

function valueIn(survey: Survey | undefined, { kind, name }: Item): string | undefined {
  const values = survey?.[kind] ?? {};
  return Object.hasOwn(values, name) ? values[name] : undefined;
}

export function changeOf({ memory }: IronicMachine, item: Item): Change {
  const { kind, name, value, key } = item;
  return { field: `${kind}.${name}`, from: valueIn(memory?.survey, item), to: value, effect: "service", key };
}

/** Undefined for a node that was adopted, or that an earlier release set up. */
export function storedLedger({ server, memory }: Pick<IronicMachine, "server" | "memory">): Ledger | undefined {
  const { ledger } = server.details;
  return ledger?.at === undefined ? (memory?.ledger ?? ledger) : ledger;
}

function tidy({ known = [], ...rest }: Ledger): Ledger {
  const entries = Object.entries({ ...rest, known: known.length > 0 ? [...new Set(known)].sort() : undefined });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function withKnown(ledger: Ledger | undefined, keys: readonly string[]): Ledger {
  return tidy({ ...ledger, known: [...(ledger?.known ?? []), ...keys] });
}

function closed({ attempt, resumes, ...ledger }: Ledger): Ledger {
  return withKnown(ledger, attempt?.keys ?? []);
}

/** The ledger once its attempt has failed as a whole. */
export function afterFailure(machine: Pick<IronicMachine, "server">, ledger: Ledger, words: string): Ledger {
  const stranded = machine.server.fault && { strandedIn: presentMoment(machine) };
  return { ...closed(ledger), failure: { keys: ledger.attempt?.keys ?? [], words: words.slice(0, 600), ...stranded } };
}

/** The ledger once an attempt has ended. Ironic checks no version, so a step that succeeded may have missed it. */
function judged(machine: IronicMachine, ledger: Ledger, wrong: readonly Item[]): Ledger {
  const { fault } = machine.server;
  if (fault) return afterFailure(machine, ledger, fault.message);
  const keys = ledger.attempt?.keys ?? [];
  const ended = closed(ledger);
  const missed = wrong.filter(({ key }) => keys.includes(key));
  if (missed.length === 0) return ended;
  const said = missed
    .map((item) => changeOf(machine, item))
    .map(({ field, from, to }) => `${field} is ${from}, not ${to}`);
  return { ...ended, failure: { keys: keysOf(missed), words: `After its update, ${said.join(", and ")}` } };
}

/** A failure lasts until the machine has what was wanted, or a person edits that or asks for a retry. */
function followFailure(machine: IronicMachine, ledger: Ledger, open: readonly string[], retried: boolean): Ledger {
  const { failure, ...rest } = ledger;
  if (!failure) return ledger;
  const moment = presentMoment(machine);
  const stranded = failure.strandedIn === moment;
  const wanted = keysOf(itemsOf(machine.host.spec));
  // Ironic does not say which step of a failed service was reached, so all of them are due again.
  if (retried || (stranded && failure.keys.some((key) => !wanted.includes(key)))) {
    const known = rest.known?.filter((key) => !failure.keys.includes(key));
    return { ...rest, known, resumes: stranded ? moment : undefined };
  }
  const keys = stranded ? failure.keys : failure.keys.filter((key) => open.includes(key));
  return stranded || keys.length > 0 ? { ...rest, failure: { ...failure, keys } } : rest;
}

/** Whether a person has asked for a retry since the ledger was written. */
export function isRetried({ retriedAt }: IronicMachine, ledger: Ledger): boolean {
  return retriedAt !== undefined && retriedAt > (ledger.at ?? 0);
}

/** What the node's ledger has come to name since the memory copied it. */
export function uncopiedKeys({ server, memory }: IronicMachine): string[] {
  const [ledger, copy] = [server.details.ledger, memory?.ledger];
  if (!ledger || !copy || (ledger.at ?? 0) <= (copy.at ?? 0)) return [];
  const named = ({ known = [], attempt, failure }: Ledger): string[] => [
    ...known,
    ...(attempt?.keys ?? []),
    ...(failure?.keys ?? []),
  ];
  return named(ledger).filter((key) => !named(copy).includes(key));
}

/**
 * Whether the node was given something that neither the Host nor its memory knows of. They are then a restored backup,
 * and what looks like an edit would only take that back until the inventory is applied again.
 */
export function isOldBackup(machine: IronicMachine): boolean {
  const wanted = keysOf(itemsOf(machine.host.spec));
  const overruled = isRetried(machine, machine.server.details.ledger ?? {});
  return !overruled && uncopiedKeys(machine).some((key) => !wanted.includes(key));
}

/**
 * Only an edit or a retry makes something due, and each does so once.
 * @param assumed The kinds of item that a node without a ledger is left as it is in.
 */
export function standingOf(machine: IronicMachine, assumed: readonly Item["kind"][] = ["firmware", "bios"]): Standing {
  const items = itemsOf(machine.host.spec);
  const stored = storedLedger(machine) ?? withKnown({}, keysOf(items.filter(({ kind }) => assumed.includes(kind))));
  const survey = freshSurvey(machine);
  const open = items.filter((item) => valueIn(survey, item) !== item.value);
  const wrong = open.filter((item) => valueIn(survey, item) !== undefined);
  const moment = presentMoment(machine);
  const dueIn = ({ known = [] }: Ledger): Item[] => open.filter(({ key }) => !known.includes(key));
  const begun = stored.attempt !== undefined && stored.attempt.from !== moment;
  const old = isOldBackup(machine);
  if (!survey && items.length > 0)
    return { ledger: stored, due: begun || old || stored.failure ? [] : dueIn(stored), differing: [] };
  if (begun) return { ledger: judged(machine, stored, wrong), due: [], differing: [] };
  if (old) return { ledger: stored, due: [], differing: open };

  const retried = isRetried(machine, stored);
  const followed = followFailure(machine, stored, keysOf(open), retried);
  const isKnown = (item: Item): boolean =>
    !open.includes(item) || (followed.known?.includes(item.key) === true && !(retried && wrong.includes(item)));
  const known = keysOf(items.filter(isKnown));
  // Another attempt would hide the failure from the hosts that it stops.
  const due = followed.failure ? [] : dueIn({ known });
  const resumes = followed.resumes === moment ? moment : undefined;
  const ledger = tidy({
    ...followed,
    known,
    resumes,
    attempt: due.length > 0 || resumes ? followed.attempt : undefined,
  });
  const differing = wrong.filter(({ key }) => known.includes(key) && !ledger.failure?.keys.includes(key));
  return { ledger, due, differing };
}
