import {
  fleetOf,
  type HistoryItem,
  type Host,
  type HostAddressPool,
  type HostCluster,
  type ObjectResource,
  objectKinds,
  type Resource,
  type Store,
  selectHistory,
} from "@hostwright/core";
import type { Handler } from "../../cli/app.ts";
import { type Paint, painter, printable } from "../../cli/style.ts";
import { openState } from "../../runtime/state.ts";
import { readinessOf } from "../../view/readiness.ts";
import { isShown } from "../../view/rows.ts";
import { historyLines } from "../history.ts";
import { meant } from "../status/names.ts";
import { noState, ofKind, readStored, type Stored } from "../status/stored.ts";
import { paragraphs } from "../status/summary.ts";
import { addressPoolSections, clusterSections, objectSections } from "./object-sections.ts";
import { type Section, sectionsOf } from "./sections.ts";
import { type Lookout, lookAtHost, lookAtObject, type SightFlags } from "./sighting.ts";

function sectionLines({ title, rows }: Section, paint: Paint): string[] {
  const shown = rows.filter(isShown);
  const width = Math.max(...shown.map(([label]) => label.length));
  const lines = shown.map(
    ([label, value]) => `  ${paint("dim", printable(label).padEnd(width))}  ${printable(`${value}`)}`,
  );
  return lines.length > 0 ? [paint("bold", title), ...lines] : [];
}

type Explained = Host | ObjectResource | HostAddressPool | HostCluster;

const besideHosts = [...objectKinds, "HostAddressPool", "HostCluster"] as const;

/** A name may be a pool's or an orphan's, and the nearest Host's name is then no help. */
function subjectNamed(resources: readonly Resource[], name: string): Explained {
  const hasName = ({ metadata }: Resource): boolean => metadata.name === name;
  if (!ofKind(resources, "Host", ...besideHosts).some(hasName)) {
    if (ofKind(resources, "HostPool").some(hasName))
      throw new Error(`${name} is a HostPool. See \`hostwright status --kind pools\`, or explain one of its members.`);
    const orphans = ofKind(resources, "HostProvider").flatMap(({ status }) => status?.orphans ?? []);
    if (orphans.some(({ host }) => host === name))
      throw new Error(`${name} has no Host, and its server is an orphan. See \`hostwright status\`.`);
  }
  return meant(resources, name, ["Host"], besideHosts);
}

async function sectionsFor(lookout: Lookout, resource: Explained, source: Stored["source"]): Promise<Section[]> {
  const fleet = fleetOf(lookout.stored, await lookout.app.providers());
  if (resource.kind === "HostAddressPool") return addressPoolSections({ resource, fleet, source, now: Date.now() });
  if (resource.kind === "HostCluster") return clusterSections({ resource, fleet, source, now: Date.now() });
  if (resource.kind === "Host")
    return sectionsOf({
      host: resource,
      fleet,
      source,
      sighting: await lookAtHost(lookout, resource),
      now: Date.now(),
    });
  return objectSections({ resource, fleet, source, sighting: await lookAtObject(lookout, resource), now: Date.now() });
}

/** The history of a name that no stored object has. */
async function pastOf(store: Store, resources: readonly Resource[], written: string): Promise<HistoryItem[]> {
  const name = written.replace(/^.*\//, "");
  const orphans = ofKind(resources, "HostProvider").flatMap(({ status }) => status?.orphans ?? []);
  const known = resources.some(({ metadata }) => metadata.name === name) || orphans.some(({ host }) => host === name);
  return known ? [] : selectHistory(await store.readHistory(), { name });
}

export const explain: Handler<SightFlags, [string]> = async (app, flags, name) => {
  const { stdout, env } = app.terminal;
  const state = await openState(app, flags, { mode: "readOnly" });
  if (!state) throw new Error(noState(flags));
  try {
    const { resources, source } = await readStored(state);
    const past = await pastOf(state.store, resources, name);
    if (past.length > 0) {
      const headline = `${printable(name)} is gone from the inventory. This is its history.`;
      stdout.write(paragraphs([[headline], historyLines(past, painter(stdout, env))]));
      return 0;
    }
    const resource = subjectNamed(resources, name);
    const sections = await sectionsFor({ app, flags, state, stored: resources }, resource, source);
    const paint = painter(stdout, env);
    const { ready, reason } = readinessOf(resource);
    const verdict = ready === "True" ? paint("green", "ready") : paint("yellow", `not ready (${printable(reason)})`);
    const phase = resource.kind === "Host" ? `${resource.status?.phase ?? "Pending"}, and ` : "";
    const headline = `${resource.kind} ${resource.metadata.name} is ${phase}${verdict}.`;
    stdout.write(paragraphs([[headline], ...sections.map((section) => sectionLines(section, paint))]));
    return 0;
  } finally {
    await state.close();
  }
};
