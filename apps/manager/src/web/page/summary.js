/** @import { Concern, FleetView } from "../model.ts" */
/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";
import { bar, cardHead, counted, number, prose, state, tones, total } from "./parts.js";
import { hrefWith, toggling } from "./route.js";

/** @type {(view: FleetView) => Child} */
export function sourceLine({ source }) {
  if (!source) return undefined;
  const { location, revision, healthy } = source;
  return [
    h("span", { class: "location", title: location }, location),
    revision && h("code", { title: `Revision in force: ${revision}` }, revision.slice(0, 12)),
    !healthy && state("blocked", "Not up to date"),
  ];
}

/** @type {(view: FleetView) => Child} */
export function summary({ hosts, providers }) {
  /** @type {(count: number, label: Element, note: string) => Element[]} */
  const figure = (count, label, note) => [label, h("strong", {}, number(count)), h("span", { class: "muted" }, note)];
  const all = h(
    "a",
    { href: hrefWith({ q: "", page: 1 }) },
    figure(total(hosts), h("span", {}, "Hosts"), `on ${counted(providers.length, "provider")}`),
  );
  const each = tones.map(({ tone, meaning }) =>
    h(
      "a",
      { ...toggling(`is:${tone}`), class: hosts[tone] === 0 && "zero" },
      figure(hosts[tone], state(tone), meaning),
    ),
  );
  return [h("div", { class: "figures" }, all, each), bar(hosts)];
}

/** @type {(concern: Concern) => Child} */
function itemsOf({ items, title }) {
  if (!items) return undefined;
  /** @type {(host: string) => Element} */
  const link = (host) => h("a", { href: hrefWith({ host }), "data-key": `${title}/${host}` }, host);
  return h(
    "ul",
    { class: `items ${items.kind}` },
    items.shown.map((item) => h("li", { class: "item" }, items.kind === "hosts" ? link(item) : item)),
    items.more > 0 && h("li", { class: "muted" }, `and ${number(items.more)} more`),
  );
}

/** @type {(concern: Concern) => Element} */
function concernItem(concern) {
  const { tone, title, message, query, command } = concern;
  const heading = state(tone === "ready" ? "unknown" : tone, title);
  return h(
    "li",
    { class: "concern" },
    h("h3", {}, query ? h("a", { href: hrefWith({ q: query, page: 1 }), class: "jump" }, heading) : heading),
    command && h("code", { class: "command" }, command),
    h("p", {}, prose(message)),
    itemsOf(concern),
  );
}

/** @type {(view: FleetView) => Child} */
export function concernList({ concerns }) {
  if (concerns.length === 0) return h("p", { class: "calm" }, state("ready", "Nothing needs a person."));
  return [cardHead("Needs attention", number(concerns.length)), h("ul", {}, concerns.map(concernItem))];
}
