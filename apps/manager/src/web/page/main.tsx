import { render } from "preact";
import { App, type PageState } from "./app.tsx";
import { type Answer, follow } from "./feed.ts";
import { actionFor } from "./keys.ts";
import { keepingPlace } from "./place.ts";
import { currentRoute, hrefWith, panelOf, type Route } from "./route.ts";

const root = document.getElementById("page") ?? document.body;

let state: PageState = { route: currentRoute(), silent: false };
/** Keys that were pressed before the list for the search had come. */
let waiting: (() => void)[] = [];

/** @returns The element that had the focus, if it has left the page. */
function show(changes: Partial<PageState>): HTMLElement | undefined {
  state = { ...state, ...changes, route: currentRoute() };
  return keepingPlace(() => render(<App {...state} search={search} closePanel={closePanel} dismiss={dismiss} />, root));
}

/** A notice loses the focus when it is taken off the page too, and that must not start a render within a render. */
function dismiss(): void {
  queueMicrotask(() => show({ departed: undefined }));
}

function sameList(a: Route | undefined, b: Route): boolean {
  return a?.list === b.list && a.q === b.q && a.page === b.page;
}

function answered(answer: Answer): void {
  const isRefresh = sameList(state.answer?.route, answer.route);
  const departed = show({ answer, silent: false, lapsed: false });
  if (departed && isRefresh) {
    show({ departed: departed.dataset.name ?? "What had the focus" });
    keepingPlace(() => document.getElementById("departed")?.focus({ preventScroll: true }));
  }
  const pressing = answer.fleet.concerns.filter(({ tone }) => tone !== "ready").length;
  document.title = pressing > 0 ? `(${pressing}) Hostwright` : "Hostwright";
  if (sameList(answer.route, state.route)) for (const action of waiting.splice(0)) action();
}

/** The next answer may be minutes away, and by then nobody expects what the keys asked for. */
function silent(): void {
  waiting = [];
  show({ silent: true });
}

const wake = follow({ answered, silent, lapsed: () => show({ lapsed: true }) });

function navigated(): void {
  waiting = [];
  show({});
  wake();
}

function search(q: string): void {
  history.replaceState(null, "", hrefWith({ q, page: 1 }));
  navigated();
}

function closePanel(): void {
  if (!panelOf(currentRoute())) return;
  history.pushState(null, "", hrefWith({ host: "" }));
  navigated();
}

function whenListed(action: () => void): void {
  if (sameList(state.answer?.route, currentRoute())) action();
  else if (!state.silent) waiting.push(action);
}

document.addEventListener("keydown", (event) => {
  // An Enter that waits would follow whichever link Tab reaches.
  if (event.key === "Tab") waiting = [];
  const inPanel = event.key === "Escape" ? closePanel : undefined;
  const action = panelOf(currentRoute()) ? inPanel : actionFor(event, { search, whenListed });
  if (!action) return;
  event.preventDefault();
  action();
});
// Someone who has reached for the mouse no longer expects what the keys asked for.
document.addEventListener("pointerdown", () => waiting.splice(0));
window.addEventListener("hashchange", navigated);
show({});
