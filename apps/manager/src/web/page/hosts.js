/** @import { FleetView, HostDetail, HostRow } from "../model.ts" */
/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";
import { ago, number, prose, state, total } from "./parts.js";
import { hrefWith, toggling } from "./route.js";

const columns = ["Name", "State", "Phase", "Provider", "Pool", "Address", "Reason"];

/** @type {(row: HostRow) => Child} */
function badges({ held, drifted }) {
  return [held && h("span", { class: "badge blocked" }, "held"), drifted && h("span", { class: "badge" }, "drifted")];
}

/** @type {(row: HostRow) => Element} */
function tableRow(row) {
  const { name, tone, phase, provider, pool, address, reason, message } = row;
  const link = h("a", { href: hrefWith({ host: name }), title: name, "data-key": `host:${name}` }, name);
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, link),
    h("td", {}, state(tone)),
    h("td", {}, phase),
    h("td", {}, provider),
    h("td", {}, pool),
    h("td", { class: "mono" }, address),
    h("td", { title: message }, badges(row), tone !== "ready" && reason),
  );
}

/** @type {(found: FleetView["found"]) => Element} */
function pager({ count, page, pageSize, rows }) {
  const first = (page - 1) * pageSize;
  /** @type {(label: string, to: number, exists: boolean) => Element} */
  const step = (label, to, exists) =>
    h("a", { class: "button", href: exists && hrefWith({ page: to }), "aria-disabled": !exists && "true" }, label);
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    h("span", { class: "muted" }, `${number(first + 1)}–${number(first + rows.length)} of ${number(count)}`),
    count > pageSize && [step("Previous", page - 1, page > 1), step("Next", page + 1, page * pageSize < count)],
  );
}

/** @type {(view: FleetView) => Child} */
export function hostTable({ found, phases, hosts }) {
  if (total(hosts) === 0) return h("p", { class: "empty" }, "There are no hosts yet.");
  const chips = h(
    "nav",
    { class: "chips", "aria-label": "Phases" },
    phases.map(([phase, count]) => h("a", toggling(`phase:${phase}`), phase, " ", h("b", {}, number(count)))),
  );
  if (found.count === 0) return [chips, h("p", { class: "empty" }, "No host matches this search.")];
  const headings = columns.map((column) => h("th", { scope: "col" }, column));
  const table = h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, found.rows.map(tableRow)));
  return [chips, h("div", { class: "scroller" }, table), pager(found)];
}

/** @type {(host: HostDetail) => Element} */
function timeline({ timeline: entries, now }) {
  const items = entries.map(({ at, reason, message }) =>
    h("li", {}, h("div", { class: "line" }, h("strong", {}, reason), ago(at, now)), h("p", {}, prose(message))),
  );
  const list = items.length > 0 ? h("ol", { class: "timeline" }, items) : h("p", { class: "muted" }, "Nothing yet.");
  return h("section", {}, h("h3", {}, "Timeline"), list);
}

/** @type {(section: HostDetail["sections"][number]) => Element} */
function factSection({ title, facts }) {
  const pairs = facts.flatMap(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]);
  return h("section", {}, h("h3", {}, title), h("dl", {}, pairs));
}

/** @type {(name: string, host: HostDetail | null) => Child} */
export function hostDetail(name, host) {
  const heading = h("h2", { id: "host-name" }, name);
  if (!host) return [heading, h("p", { class: "muted" }, "There is no such host. It may have been removed.")];
  const { phase, provider, pool, tone, reason, message, drift } = host;
  return [
    heading,
    h("p", { class: "muted" }, `${phase} on ${provider}${pool ? `, in pool ${pool}` : ""}`),
    h("div", { class: `verdict ${tone}` }, h("h3", {}, state(tone, reason)), h("p", {}, prose(message))),
    drift && h("div", { class: "verdict unknown" }, h("h3", {}, "Drifted"), h("p", {}, prose(drift))),
    timeline(host),
    ...host.sections.map(factSection),
  ];
}
