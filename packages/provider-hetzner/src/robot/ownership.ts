import {
  type Assessment,
  type Change,
  isOurs,
  type Machine,
  type Mark,
  markFormat,
  type Subject,
  setsAside,
} from "@hostwright/core";
import { contentAfterWipe } from "./disks.ts";
import { notedAside, stampOf } from "./notes.ts";
import type { RobotShape } from "./shape.ts";
import type { Sighting } from "./shell.ts";

type Named = Pick<Machine<RobotShape>, "host" | "server" | "memory">;

// Robot's only free text is the server's name. Host names are in lower case, so these two can never be one.
export const freeName = "Unassigned";

/** Says, even after all state is lost, that the disks hold a finished install which has yet to be booted. */
export function bootingName(host: Subject): string {
  return `Booting-${host.hostname}`;
}

export function hasBootingName({ host, server }: Named): boolean {
  return server.name === bootingName(host);
}

export function hasOurName({ host, server, memory }: Named): boolean {
  return [host.hostname, host.common.previousName, memory?.name].includes(server.name);
}

/** Whether a mark that was found on the machine is this host's. */
export function belongsTo(host: Subject, mark: Mark | undefined): mark is Mark {
  if (!isOurs(mark, host.fleet)) return false;
  return mark.host === host.name || mark.host === host.common.previousName || mark.formerHost === host.name;
}

function markByName({ host, server, memory }: Named): Mark {
  const { previousName } = host.common;
  const owner = server.name === previousName && server.name !== host.hostname ? previousName : host.name;
  const { token: _, ...membership } = stampOf({ host, server });
  const { hash, ...rest }: Partial<Mark> = memory?.mark ?? membership;
  // A memory from before the server was named knows nothing of what is installed now.
  const current = memory?.content === "installed";
  return { ...rest, format: markFormat, fleet: host.fleet, host: owner, ...(hash && current && { hash }) };
}

/**
 * The mark of a named server that has no record. The stamp vouches for a mark on the disk whose Host has had another
 * name since, and stands in for one that cannot be read.
 */
export function markSeen(machine: Named, sighting: Sighting): Mark | undefined {
  const { host, memory } = machine;
  const { token, ...membership } = stampOf(machine);
  const standIn = sighting.kind === "rejected" && !memory?.mark ? { ...markByName(machine), token } : undefined;
  const mark = sighting.kind === "system" ? sighting.mark : standIn;
  const stamped = token !== undefined && isOurs(mark, host.fleet) && mark.token === token;
  return mark && (stamped || belongsTo(host, mark)) ? { ...mark, ...membership } : undefined;
}

/** This fleet has begun to overwrite it, and has neither named nor released it since. */
export function isStampedUnnamed(machine: Named): boolean {
  return [freeName, ""].includes(machine.server.name) && stampOf(machine).token !== undefined;
}

/** A manager can stop just after the reboot, and the system then serves for as long as no other starts. */
function mayHaveBooted({ memory }: Named): boolean {
  return memory?.content !== "dirty" || memory.run?.phase !== "written";
}

function contentOf(machine: Named): Omit<Assessment, "hardware"> {
  if (hasOurName(machine)) return { content: "installed", mark: markByName(machine) };
  const { host, server, memory = {} } = machine;
  const { content, mark, run, usedAs = server.name } = memory;
  if (hasBootingName(machine))
    return { content: mayHaveBooted(machine) ? "installed" : "dirty", mark: markByName(machine) };
  const untouched = server.name === usedAs || server.name === freeName;
  if (untouched && content === "dirty") return { content, mark };
  if (untouched && content === "clean") return { content: contentAfterWipe({ host, memory }), mark };
  // Otherwise a person has renamed the server, and with that taken it away.
  const unnamedForWipe = run?.goal === "wipe" && server.name === freeName && mark !== undefined;
  if (unnamedForWipe) return { content: "dirty", mark };
  // Without a record, such a server is still this host's to wipe and release, whatever is on it by now.
  return { content: "unknown", mark: !mark?.token && isStampedUnnamed(machine) ? markByName(machine) : undefined };
}

/** That a host is set aside no longer needs no note, so only the memory says when that was. */
function withAside(noted: string | undefined, { aside: remembered, ...mark }: Mark): Mark {
  const aside = noted ?? (setsAside(remembered) ? undefined : remembered);
  return aside === undefined ? mark : { ...mark, aside };
}

export function assess(machine: Machine<RobotShape>): Assessment {
  const hardware = machine.memory?.hardware;
  const { content, mark } = contentOf(machine);
  const aside = notedAside(machine);
  const stamp = stampOf(machine).token;
  return {
    content,
    ...(stamp && { stamp }),
    ...(aside && { aside }),
    ...(mark && { mark: withAside(aside, mark) }),
    ...(machine.host.spec.image?.format === "raw" && { nameSuffices: true }),
    ...(hardware && { hardware: { product: machine.server.details.product, ...hardware } }),
  };
}

/**
 * The token to stamp on a renamed Host's server that has no stamp, as an adopted one has not. The server keeps its
 * name, so after one more rename nothing else at Robot would say that it is in use.
 */
export function missingStamp(machine: Named): string | undefined {
  const due = machine.host.common.previousName !== undefined && hasOurName(machine) && !stampOf(machine).token;
  return due && machine.memory?.content === "installed" ? machine.memory.mark?.token : undefined;
}

export function diff(machine: Machine<RobotShape>): Change[] {
  const { host, server } = machine;
  const token = missingStamp(machine);
  if (token) return [{ field: "stamp", from: undefined, to: token, effect: "inPlace" }];
  const ours = hasOurName(machine) || (hasBootingName(machine) && mayHaveBooted(machine));
  if (server.name === host.hostname || !ours) return [];
  return [{ field: "hostname", from: server.name, to: host.hostname, effect: "inPlace" }];
}
