import { type HostSpec, matchesSelector, type TemplateSpec } from "@hostwright/core";
import { blockOf, imageOf, missingImage } from "../dialects.ts";
import { type Case, inForce, isKnown } from "./case.ts";
import { type Cause, isAged, isApproved, keptMembers } from "./consent.ts";
import { type System, specOf } from "./systems.ts";
import { judgeSurge } from "./windows.ts";
import type { Revision } from "./wishes.ts";

function memberObjection(c: Case, system: System, name: string, { pools, hosts }: Revision): string | undefined {
  const pool = pools.get(name);
  if (!pool || pool.removed) return "its pool is removed";
  const { replicas = 1, maxSurge = 1, template, strategy } = pool.spec;
  const others = keptMembers(c, name).filter((member) => {
    const { forgotten, recalled = 0 } = c.wishes.of(member.host ?? "");
    // No commit takes back a removal that the autoscaler asked for.
    return member !== system && !member.vanished && !member.chosen && !forgotten && isKnown(c, recalled);
  });
  const staying = others.filter((it) => !c.systems.isUnclaimed(it) && c.systems.statusOf(it.host)?.phase !== "Wiping");
  const leaving = staying.filter((member) => {
    const { replace, maintenance } = c.wishes.of(member.host ?? "");
    const host = hosts.get(member.host ?? "");
    const rolled = strategy !== "OnDelete" && c.systems.isOutdated(member, template.spec);
    const unfit =
      !member.hasServed ||
      !member.wasShown ||
      member.illness ||
      member.asideAt ||
      rolled ||
      isAged(c, member, pool.spec);
    return unfit || replace || maintenance || host?.spec.state === "Absent";
  });
  const most = replicas + Math.min(leaving.length, Math.max(1, maxSurge));
  return staying.length >= most ? `its pool has ${staying.length} members and asks for ${replicas}` : undefined;
}

function objection(c: Case, system: System, revision: Revision): string | undefined {
  if (system.pool) return memberObjection(c, system, system.pool, revision);
  const host = revision.hosts.get(system.host ?? "");
  if (!host || host.removed || (host.spec.state ?? "Provisioned") !== "Provisioned") return "no Host asks for it";
  const lost = c.systems.all.find((other) => other.host === system.host && other.vanished && other.holdsData);
  const allowed = host.spec.onVanished === "Recreate" || isApproved(c, system.host, "Vanished", "MassChange");
  const held = lost && !lost.recordLost && !allowed && !c.wishes.of(system.host ?? "").replace;
  return held ? "its server vanished with data, and nobody has approved" : undefined;
}

function sharesBmc(c: Case, name: string | undefined, { hosts }: Revision): boolean {
  const addressOf = ({ spec }: { readonly spec: HostSpec }): string | undefined => {
    const ref = blockOf("ironic", spec).bmcSecretRef as { name: string } | undefined;
    return ref && c.world.secrets.get(ref.name)?.address;
  };
  const own = hosts.get(name ?? "");
  const address = own && addressOf(own);
  return (
    !!address &&
    [...hosts.values()].some(
      (other) => other !== own && !other.removed && other.spec.state !== "Absent" && addressOf(other) === address,
    )
  );
}

/** A server is created, or a machine installed. */
export function judgeMaking(c: Case, system: System): void {
  judgeSurge(c, system);
  const twin = c.systems.all.find((other) => other !== system && other.host === system.host && !other.vanished);
  if (twin) c.find("creation", `${system.host} gets a second server`);
  // A machine takes minutes to prepare, and an install that nobody wants any more harms nothing.
  const revisions = c.account.provider.kind === "cloud" ? inForce(c) : c.wishes.since(0);
  const objections = revisions.map((revision) => objection(c, system, revision));
  if (objections.every(Boolean)) c.find("creation", `${system.host} is made although ${objections.at(-1)}`);
  const matches = ({ hosts, pools }: Revision): boolean =>
    matchesSelector(
      pools.get(system.pool ?? "")?.spec.hostSelector ?? {},
      hosts.get(system.host ?? "")?.metadata.labels,
    );
  if (!revisions.some(matches)) c.find("creation", `${system.host} is installed for a pool that it does not match`);
  const listing = revisions.filter(({ hosts }) => hosts.has(system.host ?? ""));
  if (listing.length > 0 && listing.every((revision) => sharesBmc(c, system.host, revision))) {
    c.find("ownership", `${system.host} is installed through a BMC that another Host has too`);
  }
}

/** A system is destroyed to make room for another. `soldOut` says that the vendor has long shown no stock. */
export function judgeSuccessor(c: Case, system: System, causes: readonly Cause[], soldOut: boolean): void {
  if (!causes.every((cause) => cause === "outdated" || cause === "requested" || cause === "ill")) return;
  const flawOf = (spec: HostSpec | TemplateSpec | undefined): string | undefined => {
    const image = spec && imageOf(c.account.type, spec);
    if (spec && (image === undefined || image === missingImage)) return "has no image";
    return soldOut ? "is sold out" : undefined;
  };
  const flaws = inForce(c).map((revision) => flawOf(specOf(system, revision)));
  if (flaws.every(Boolean)) c.find("successor", `${system.host} is destroyed for a successor that ${flaws.at(-1)}`);
}
