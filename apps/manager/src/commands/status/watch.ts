import { type Kind, keyOf, type Resource, type Store, sameData, second } from "@hostwright/core";
import type { Paint } from "../../cli/style.ts";
import { pause } from "../../runtime/signals.ts";
import { argumentOf } from "../../view/names.ts";
import { fitToShow, toYaml } from "./documents.ts";
import { sorted } from "./stored.ts";
import { sourceLines } from "./summary.ts";
import type { View, ViewFlags } from "./view.ts";

interface WatchEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly object: Resource;
}

export interface Watching {
  readonly view: View;
  readonly output: ViewFlags["output"];
  readonly paint: Paint;
  write(text: string): void;
}

const printEveryMs = 100;
const sourceEveryMs = 2 * second;

async function documentsOf(events: readonly WatchEvent[], output: "json" | "yaml"): Promise<string> {
  const shown = events.map(({ type, object }) => ({ type, object: fitToShow(object) }));
  if (output === "json") return shown.map((event) => `${JSON.stringify(event)}\n`).join("");
  return (await Promise.all(shown.map(toYaml))).map((document) => `---\n${document}`).join("");
}

/** Most writes change only the engine's notes, which no row shows. */
function rowPrinter({ tables }: View, shown: readonly Resource[]): (event: WatchEvent) => string {
  const cellsOf = (resource: Resource): unknown => tables.get(resource.kind)?.cells(resource, 0);
  const last = new Map(shown.map((resource) => [keyOf(resource), cellsOf(resource)]));
  let lastKind: Kind | undefined;
  return ({ type, object }) => {
    const key = keyOf(object);
    if (type === "DELETED")
      return last.delete(key)
        ? `${tables.size > 1 ? argumentOf(object) : object.metadata.name} is no longer listed.\n`
        : "";
    const cells = cellsOf(object);
    if (sameData(last.get(key), cells)) return "";
    last.set(key, cells);
    const table = tables.get(object.kind);
    const rows = table?.rows([object], Date.now()) ?? [];
    // The rows of several kinds come in any order, so each run of them gets its heading.
    const heading = tables.size > 1 && object.kind !== lastKind ? [`${object.kind}s`, table?.heading()] : [];
    lastKind = object.kind;
    return `${[...heading, ...rows].join("\n")}\n`;
  };
}

/** Prints what is there, and then each change, until the signal. */
export async function watch(
  store: Store,
  { view, output, paint, write }: Watching,
  signal: AbortSignal,
): Promise<void> {
  const all = new Map<string, Resource>();
  const events: WatchEvent[] = [];
  let source = await store.readSource();
  const unsubscribe = await store.subscribe(({ kind, resource }) => {
    const key = keyOf(resource);
    const before = all.get(key);
    const listed = before !== undefined && view.includes(before);
    if (kind === "put") all.set(key, resource);
    else all.delete(key);
    if (kind === "put" && view.includes(resource))
      events.push({ type: listed ? "MODIFIED" : "ADDED", object: resource });
    else if (listed) events.push({ type: "DELETED", object: resource });
  });
  try {
    const resources = sorted(all.values());
    const rowOf = rowPrinter(view, view.select(resources));
    const asText = output === "table" || output === "wide";
    if (asText) write(view.text({ resources, source }, Date.now(), true));
    for (let round = 1; !signal.aborted; round++) {
      const news = events.splice(0);
      if (news.length > 0) write(asText ? news.map(rowOf).join("") : await documentsOf(news, output));
      await pause(printEveryMs, signal);
      if (!asText || round % (sourceEveryMs / printEveryMs) !== 0) continue;
      const before = source;
      source = await store.readSource().catch(() => before);
      if (source && !sameData(before, source)) write(`${sourceLines(source, paint).join("\n")}\n`);
    }
  } finally {
    unsubscribe();
  }
}
