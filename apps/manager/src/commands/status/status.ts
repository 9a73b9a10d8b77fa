import { second } from "@hostwright/core";
import type { App, Handler } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { painter, printable } from "../../cli/style.ts";
import { pause, untilSignal } from "../../runtime/signals.ts";
import { openState } from "../../runtime/state.ts";
import { fitToShow, toYaml } from "./documents.ts";
import { noState, readStored, type Stored } from "./stored.ts";
import { View, type ViewFlags } from "./view.ts";
import { type Watching, watch } from "./watch.ts";

export interface StatusFlags extends StateFlags, ViewFlags {
  readonly watch?: boolean;
}

async function render(stored: Stored, { view, output }: Watching): Promise<string> {
  if (output === "table" || output === "wide") return view.text(stored, Date.now());
  const items = view.select(stored.resources).map(fitToShow);
  const list = { apiVersion: "v1", kind: "List", source: stored.source, items };
  return output === "json" ? `${JSON.stringify(list, undefined, 2)}\n` : toYaml(list);
}

async function showOnce(app: App, flags: StatusFlags, watching: Watching): Promise<void> {
  const state = await openState(app, flags, { mode: "readOnly" });
  if (!state) app.terminal.stderr.write(`note: ${noState(flags)}\n`);
  const stored = state ? await readStored(state).finally(state.close) : { resources: [] };
  watching.write(await render(stored, watching));
}

async function keepShowing(app: App, flags: StatusFlags, watching: Watching): Promise<void> {
  const { stdout, stderr } = app.terminal;
  const signals = untilSignal();
  const stop = new AbortController();
  signals.signal.addEventListener("abort", () => stop.abort());
  stdout.on?.("error", () => stop.abort());
  const onProblem = (message: string): void => void stderr.write(`note: ${printable(message)}\n`);
  const open = (): ReturnType<typeof openState> => openState(app, flags, { mode: "existing", onProblem });
  try {
    let state = await open();
    if (!state) onProblem(noState(flags));
    while (!state && !stop.signal.aborted) state = await pause(second / 2, stop.signal).then(open);
    if (!state) return;
    state.lost.addEventListener("abort", () => stop.abort());
    await watch(state.store, watching, stop.signal).finally(state.close);
    state.lost.throwIfAborted();
  } finally {
    signals.release();
  }
}

export const status: Handler<StatusFlags, [string[]]> = async (app, flags, names) => {
  const { stdout, env } = app.terminal;
  const paint = painter(stdout, env);
  const write = (text: string): void => void stdout.write(text);
  const watching = { view: new View(flags, names, paint), output: flags.output, paint, write };
  await (flags.watch ? keepShowing : showOnce)(app, flags, watching);
  return 0;
};
