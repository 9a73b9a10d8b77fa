import { fleetOf, type Host, type Resource } from "@hostwright/core";
import type { Handler } from "../../cli/app.ts";
import { type Paint, painter, printable } from "../../cli/style.ts";
import { openState } from "../../runtime/state.ts";
import { named, noState, ofKind, readinessOf, readStored } from "../status/stored.ts";
import { paragraphs } from "../status/summary.ts";
import { type Section, sectionsOf } from "./sections.ts";
import { look, type SightFlags } from "./sighting.ts";

function sectionLines({ title, rows }: Section, paint: Paint): string[] {
  const shown = rows.filter(([, value]) => value !== undefined && value !== false && value !== "");
  const width = Math.max(...shown.map(([label]) => label.length));
  const lines = shown.map(
    ([label, value]) => `  ${paint("dim", printable(label).padEnd(width))}  ${printable(`${value}`)}`,
  );
  return lines.length > 0 ? [paint("bold", title), ...lines] : [];
}

/** A name may be a pool's or an orphan's, and the nearest Host's name is then no help. */
function hostNamed(resources: readonly Resource[], name: string): Host {
  const hosts = ofKind(resources, "Host");
  const hasName = ({ metadata }: Resource): boolean => metadata.name === name;
  if (!hosts.some(hasName)) {
    if (ofKind(resources, "HostPool").some(hasName))
      throw new Error(`${name} is a HostPool. See \`hostwright status --kind pools\`, or explain one of its members.`);
    const orphans = ofKind(resources, "HostProvider").flatMap(({ status }) => status?.orphans ?? []);
    if (orphans.some(({ host }) => host === name))
      throw new Error(`${name} has no Host, and its server is an orphan. See \`hostwright status\`.`);
  }
  return named(hosts, name, "Host");
}

export const explain: Handler<SightFlags, [string]> = async (app, flags, name) => {
  const { stdout, env } = app.terminal;
  const state = await openState(app, flags, { mode: "readOnly" });
  if (!state) throw new Error(noState(flags));
  try {
    const { resources, source } = await readStored(state);
    const host = hostNamed(resources, name);
    const sighting = await look(app, flags, state, resources, host);
    const fleet = fleetOf(resources, await app.providers());
    const sections = sectionsOf({ host, fleet, source, sighting, now: Date.now() });
    const paint = painter(stdout, env);
    const { ready, reason } = readinessOf(host);
    const verdict = ready === "True" ? paint("green", "ready") : paint("yellow", `not ready (${printable(reason)})`);
    const headline = `Host ${name} is ${host.status?.phase ?? "Pending"}, and ${verdict}.`;
    stdout.write(paragraphs([[headline], ...sections.map((section) => sectionLines(section, paint))]));
    return 0;
  } finally {
    await state.close();
  }
};
