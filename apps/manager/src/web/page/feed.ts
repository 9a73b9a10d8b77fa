import type { Detail, FleetView, HistoryView } from "../model.ts";
import { currentRoute, panelOf, type Route } from "./route.ts";

/** The manager's answer for one route. */
export interface Answer {
  readonly route: Route;
  readonly at: Date;
  readonly fleet: FleetView;
  /** Null if there is no such host or object. */
  readonly detail?: Detail | null;
  readonly history?: HistoryView;
}

export interface Listener {
  answered(answer: Answer): void;
  silent(): void;
  /** The last answer is old because nothing was asked, as in a hidden tab or on a computer that slept. */
  lapsed(): void;
}

const pauseMs = 1000;
/** A frozen manager refuses nothing, so only the clock tells. The request goes on, in case it is merely slow. */
const patienceMs = 4000;
const timeoutMs = 30_000;

/** The path is relative, so that the page works under any prefix. */
async function ask<T>(path: string, parameters: Record<string, string>): Promise<T> {
  const response = await fetch(`api/${path}?${new URLSearchParams(parameters)}`, {
    signal: AbortSignal.timeout(timeoutMs),
  });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

async function load(route: Route): Promise<Answer> {
  const search = { q: route.q, page: String(route.page) };
  const name = panelOf(route);
  const [fleet, detail, history] = await Promise.all([
    ask<FleetView>("fleet", search),
    name ? ask<Detail | null>(route.host ? "host" : "object", { name }) : undefined,
    route.list === "history" ? ask<HistoryView>("history", search) : undefined,
  ]);
  return { route, at: new Date(), fleet, detail, history };
}

/**
 * Asks once a second: one load at a time, however fast someone types, and none while the tab is hidden.
 * @returns What ends the pause between two loads.
 */
export function follow(listener: Listener): () => void {
  let wake = (): void => {};
  async function run(): Promise<never> {
    let endedAt = Date.now();
    for (let first = true; ; first = false) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      if (first || !document.hidden) {
        if (Date.now() - endedAt > patienceMs) listener.lapsed();
        const patience = setTimeout(listener.silent, patienceMs);
        const answer = await load(currentRoute()).catch(() => undefined);
        clearTimeout(patience);
        endedAt = Date.now();
        if (answer) listener.answered(answer);
        else listener.silent();
      }
      const pause = setTimeout(wake, pauseMs);
      await woken;
      clearTimeout(pause);
    }
  }
  void run();
  document.addEventListener("visibilitychange", () => wake());
  return () => wake();
}
