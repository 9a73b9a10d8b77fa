/** @import { FleetView, HostDetail } from "../model.ts" */
import { byId, focusKey, render } from "./dom.js";
import { groupCards } from "./groups.js";
import { hostDetail, hostTable } from "./hosts.js";
import { keyMap } from "./keys.js";
import { state } from "./parts.js";
import { currentRoute, hrefWith } from "./route.js";
import { concernList, sourceLine, summary } from "./summary.js";
import { offerTheme } from "./theme.js";

const search = byId("search", HTMLInputElement);
const drawer = byId("drawer", HTMLDialogElement);
const regions = { source: sourceLine, summary, concerns: concernList, found: hostTable, groups: groupCards };

/** @type {(path: string, parameters: Record<string, string>) => Promise<unknown>} */
async function ask(path, parameters) {
  const response = await fetch(`${path}?${new URLSearchParams(parameters)}`, { signal: AbortSignal.timeout(10_000) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  return response.json();
}

/** @type {(view: FleetView) => void} */
function showFleet(view) {
  for (const [id, draw] of Object.entries(regions)) render(byId(id, HTMLElement), draw(view));
  const pressing = view.concerns.filter(({ tone }) => tone !== "ready").length;
  document.title = pressing > 0 ? `(${pressing}) Hostwright` : "Hostwright";
}

/** @type {(name: string, host: HostDetail | null) => void} */
function showHost(name, host) {
  if (name) render(byId("detail", HTMLElement), hostDetail(name, host));
  if (name && !drawer.open) drawer.showModal();
  if (!name && drawer.open) drawer.close();
}

/** @type {Date | undefined} */
let answeredAt;

/** @type {(live: boolean) => void} */
function showLink(live) {
  if (live) answeredAt = new Date();
  const lost = answeredAt ? `No answer since ${answeredAt.toLocaleTimeString()}` : "No answer";
  render(byId("link", HTMLElement), live ? state("ready", "Live") : state("blocked", lost));
  document.body.classList.toggle("stale", !live);
}

/** An answer for a route that has been left meanwhile is dropped. */
async function load() {
  const { hash } = location;
  const { q, page, host } = currentRoute();
  const answers = await Promise.all([
    ask("api/fleet", { q, page: String(page) }),
    host ? ask("api/host", { name: host }) : null,
  ]).catch(() => undefined);
  showLink(answers !== undefined);
  if (!answers || hash !== location.hash) return;
  showFleet(/** @type {FleetView} */ (answers[0]));
  showHost(host, /** @type {HostDetail | null} */ (answers[1]));
}

/** Ends the pause between two loads. */
let wake = () => {};

/** One load at a time, however fast someone types; none while the tab is hidden; fewer if the manager is slow. */
async function follow() {
  for (;;) {
    const woken = new Promise((resolve) => {
      wake = () => resolve(undefined);
    });
    const began = performance.now();
    if (!answeredAt || !document.hidden) await load();
    const timer = setTimeout(wake, Math.min(10_000, Math.max(1000, 20 * (performance.now() - began))));
    await woken;
    clearTimeout(timer);
  }
}

/** @type {(q: string) => void} */
function searchFor(q) {
  if (search.value !== q) search.value = q;
  history.replaceState(null, "", hrefWith({ q, page: 1 }));
  wake();
}

function leaveHost() {
  const { host } = currentRoute();
  if (!host) return;
  history.pushState(null, "", hrefWith({ host: "" }));
  if (document.activeElement?.closest("tbody")) focusKey(`host:${host}`);
  wake();
}

const actionFor = keyMap(search, () => searchFor(""));
document.addEventListener("keydown", (event) => {
  const action = drawer.open ? undefined : actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
document.addEventListener("click", ({ target }) => {
  if (target === drawer || target === byId("close", HTMLElement)) drawer.close();
  else if (target instanceof Element && target.closest(".jump, .pager a[href]"))
    byId("hosts", HTMLElement).scrollIntoView();
});
document.addEventListener("visibilitychange", () => wake());
window.addEventListener("hashchange", () => {
  search.value = currentRoute().q;
  wake();
});
search.addEventListener("input", () => searchFor(search.value));
drawer.addEventListener("close", leaveHost);

search.value = currentRoute().q;
offerTheme(byId("theme", HTMLElement));
void follow();
