import { isHostname } from "../checks.ts";
import { sameData } from "../digest.ts";
import { matchesSelector } from "../labels.ts";
import type { Mark } from "../mark.ts";
import { claimedSpec, hostnameOf } from "../subject.ts";
import { binding } from "./acting.ts";
import { secretDataDigest } from "./boot-data.ts";
import { installFields, installHash, saltFrom, saltOf } from "./fingerprint.ts";
import { dropping, latestToken, outOfService, type RecordPatch } from "./record.ts";
import { hasServer, milestone, type Note, note, type ServerTurn, type Turn } from "./turn.ts";
import { adopteeOf } from "./wanted.ts";

/** What the record learns from an observation. None of it acts, so a paused host learns too. */
export function learn(turn: Turn): Note | undefined {
  if (!hasServer(turn)) return undefined;
  return (
    learnClaimFromName(turn) ??
    learnBinding(turn) ??
    learnWipe(turn) ??
    learnRename(turn) ??
    learnService(turn) ??
    learnBaseline(turn) ??
    learnNode(turn) ??
    learnRecovery(turn)
  );
}

/** Without labels, a server named as a pool would name it is that pool's member. */
function learnClaimFromName({ host, record, wanted, found, fleet }: ServerTurn): Note | undefined {
  const { provider } = wanted;
  if (provider.kind !== "physical" || provider.enrols || host.spec.state !== "Available" || record.claim)
    return undefined;
  for (const pool of fleet.pools.values()) {
    const { template, hostSelector } = pool.spec;
    if (!template.spec.hostname || !hostSelector || !matchesSelector(hostSelector, host.metadata.labels)) continue;
    const name = hostnameOf(host.metadata.name, claimedSpec(host.spec, pool, provider.type), provider);
    if (name.kind === "text" && name.text === found.server.name && !record.ran && !record.intent) {
      return note({ claim: pool.metadata.name });
    }
  }
  return undefined;
}

/** The name that the running system most likely has. */
export function runningHostname({ wanted: { spec, subject, provider }, found }: ServerTurn): string {
  const declared = spec.hostname !== undefined || (spec.adopt !== undefined && provider.kind === "physical");
  return !declared && isHostname(found.server.name) ? found.server.name : subject.hostname;
}

function boundTo(turn: ServerTurn, mark: Mark): RecordPatch {
  const bound = { ...binding(turn), serverId: turn.found.server.id, token: mark.token, intent: undefined };
  if (turn.wanted.provider.kind === "physical") return bound;
  // A named host that a pool adopts is a current member, whatever it was made from.
  const joinsPool = turn.wanted.pool !== undefined && !mark.pool && adopteeOf(turn.wanted) === bound.serverId;
  return {
    ...bound,
    hostname: runningHostname(turn),
    installed: mark.hash && !joinsPool ? { hash: mark.hash } : undefined,
  };
}

/** Rule 4: the record is missing or older than the mark, so the mark wins. */
function rebuildFrom(turn: ServerTurn, mark: Mark): Note {
  const { record, found, wanted, host } = turn;
  const { server } = found;
  const cloud = wanted.provider.kind === "cloud";
  // Unless it is plainly new or going, the server may hold data.
  const ran = cloud && server.state !== "building" && server.state !== "deleting";
  const claim = mark.pool ?? (server.mark ? undefined : record.claim);
  const patch = {
    ...outOfService(record, undefined),
    ...dropping(record, ["failure", "hiccup", "cleared", "retire", "tokenUnspent"]),
    // Without labels, the newer mark came from the memory.
    memory: server.mark ? undefined : record.memory,
    ...boundTo(turn, mark),
    ran: ran || undefined,
    staleNode: undefined,
    claim: host.spec.state === "Available" ? claim : undefined,
  };
  return note(patch, milestone("Bound", `Found server ${server.id} by its mark.`));
}

function learnBinding(turn: ServerTurn): Note | undefined {
  const { record, found, wanted } = turn;
  const { mark, server } = found;
  if (!mark) return undefined;
  const known = latestToken(record);
  const newer = mark.token !== undefined && (known === undefined || mark.token > known);
  if (record.serverId === server.id && record.bound && !newer) return undefined;

  const physical = wanted.provider.kind === "physical";
  if (record.intent?.kind === "create" && record.intent.token === mark.token) {
    const patch = { ...boundTo(turn, mark), tokenUnspent: (physical && !record.ran) || undefined };
    return note(patch, milestone(physical ? "Enrolled" : "Created", `Server ${server.id}.`));
  }
  return physical && record.bound && !newer ? note({ serverId: server.id }) : rebuildFrom(turn, mark);
}

function learnRename({ record, found, host }: ServerTurn): Note | undefined {
  return record.formerName && found.server.mark?.host === host.metadata.name
    ? note({ formerName: undefined })
    : undefined;
}

/** Once a wipe has really begun, there is no system left to protect or to keep. */
function learnWipe({ record, found, wanted }: ServerTurn): Note | undefined {
  const wiping = record.intent?.kind === "wipe" && found.content !== "installed";
  const wiped = found.content === "clean" && wanted.state !== "Provisioned";
  if (!(wiping || wiped) || !(record.ran || record.replace)) return undefined;
  return note(outOfService(record, found.server.providerID));
}

/** What the record says of a physical machine that has come into service. */
export function inService(turn: ServerTurn, hostname: string): RecordPatch {
  const { record, found, wanted } = turn;
  const hash = found.mark?.hash;
  const unexplained =
    wanted.state === "Available" && !record.claim && (!found.server.mark || wanted.spec.adopt !== undefined);
  return {
    ...dropping(record, ["failure", "tokenUnspent"]),
    ran: true,
    hostname: record.hostname ?? hostname,
    installed: record.installed ?? (hash ? { hash } : undefined),
    unexplained: record.ran ? record.unexplained : unexplained || undefined,
  };
}

function learnService(turn: ServerTurn): Note | undefined {
  const { record, found, wanted } = turn;
  if (record.ran) {
    const adopted = adopteeOf(wanted);
    return adopted !== undefined && record.adopted !== adopted && found.mark ? note({ adopted }) : undefined;
  }
  if (!found.mark || record.intent) return undefined;
  if (wanted.provider.kind === "physical") {
    return found.content === "installed" ? note(inService(turn, runningHostname(turn))) : undefined;
  }
  return found.server.state === "settled" ? note({ ran: true, failure: undefined }) : undefined;
}

/** Remembers what the hash covers while the spec still matches it. Without a hash, the spec as it is now counts. */
function learnBaseline({ record, wanted, supplies, entropy }: ServerTurn): Note | undefined {
  const { installed } = record;
  if (wanted.state !== "Provisioned" || wanted.poolRemoved || record.intent || !(installed || record.ran))
    return undefined;
  if (!installed) return note({ installed: { hash: installHash(wanted, saltFrom(entropy)) } });
  const salt = saltOf(installed.hash);
  if (!installed.fields) {
    if (installHash(wanted, salt) !== installed.hash) return undefined;
    return note({ installed: { ...installed, fields: installFields(wanted, salt) } });
  }
  const secretData = installed.secretData ?? secretDataDigest(wanted, supplies, salt);
  return secretData === installed.secretData ? undefined : note({ installed: { ...installed, secretData } });
}

function learnNode({ record, node, wanted }: ServerTurn): Note | undefined {
  const cluster = wanted.spec.node?.cluster;
  // A server can join before it is seen to run, or while it is being taken away again.
  if (!cluster || node.kind !== "present" || !(record.ran || record.began)) return undefined;
  const joined = node.node.ready || (record.node?.uid === node.node.uid && record.node.joined);
  const known = { cluster, uid: node.node.uid, name: node.node.name, joined: joined || undefined };
  return sameData(known, record.node) ? undefined : note({ node: known });
}

/** A member that recovers by itself is not replaced. */
function learnRecovery({ record, node, found, wanted }: ServerTurn): Note | undefined {
  const ordered = (["replace", "retire"] as const).filter((order) => record[order]?.reason === "repair");
  if ((ordered.length === 0 && record.rebootedAt === undefined) || record.intent || !record.ran) return undefined;
  const nodeWell = !wanted.spec.node || (node.kind === "present" && node.node.ready);
  if (!nodeWell || found.server.state !== "settled" || found.server.power === "off") return undefined;
  return note(
    { ...dropping(record, [...ordered, "reboot", "rebootedAt"]) },
    milestone("Recovered", "It is healthy again, so the repair is called off."),
  );
}
