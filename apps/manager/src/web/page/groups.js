/** @import { AddressPoolCard, FleetView, ObjectCard, ObjectCards, PoolCard, ProviderCard, Verdict } from "../model.ts" */
/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";
import { ago, bar, cardHead, counted, number, state, total } from "./parts.js";
import { hrefWith, toggling } from "./route.js";

/** @type {(left: Child, right: Child) => Element} */
function line(left, right) {
  return h("div", { class: "line" }, h("span", {}, left), h("span", {}, right));
}

/** @type {(verdict: Verdict, otherwise: Child) => Child} */
function troubleOr({ tone, reason, message }, otherwise) {
  return tone === "ready" ? otherwise : h("span", { title: message }, state(tone, reason));
}

/** @type {(budget: ProviderCard["budgets"][number]) => Element} */
function budgetLine({ bucket, perHour, remaining }) {
  const left = Math.max(0, remaining);
  const label = bucket ? `${bucket} budget` : "request budget";
  const limits = { max: perHour, low: perHour * 0.2, high: perHour * 0.4, optimum: perHour };
  return h(
    "div",
    { class: "budget", title: `${label}: ${number(left)} of ${number(perHour)} requests an hour are left` },
    h("span", {}, label),
    h("meter", { ...limits, value: left, "aria-label": label }),
    h("span", {}, `${number(left)} / ${number(perHour)}`),
  );
}

/** @type {(provider: ProviderCard, now: number) => Element} */
function providerItem(provider, now) {
  const { name, type, hosts, leads, listedAt, budgets } = provider;
  const listed = listedAt === undefined ? "not listed yet" : ["listed ", ago(listedAt, now)];
  // A vendor may limit each kind of request apart. The tightest limits are the ones that matter.
  const tightest = budgets.toSorted((a, b) => a.remaining / a.perHour - b.remaining / b.perHour).slice(0, 2);
  return h(
    "a",
    { ...toggling(`provider:${name}`), class: "group" },
    line(h("strong", {}, name), counted(total(hosts), "host")),
    bar(hosts),
    h("div", { class: "muted" }, line(type, troubleOr(provider, leads ? listed : "with another manager"))),
    tightest.map(budgetLine),
  );
}

/** @type {(pool: PoolCard) => Element} */
function poolItem(pool) {
  const { name, hosts, ready, wanted } = pool;
  return h(
    "a",
    { ...toggling(`pool:${name}`), class: "group" },
    line(h("strong", {}, name), `${number(ready)} of ${number(wanted)} ready`),
    bar(hosts),
    troubleOr(pool, undefined),
  );
}

/** @type {(object: ObjectCard) => Element} */
function objectItem(object) {
  const { name, provider, detail, drifted, targets } = object;
  const calm = drifted ? state("unknown", "Drifted") : state("ready");
  const ailing = (targets?.ailing ?? []).map(({ name: target, host, health }) =>
    line(
      host ? h("a", { href: hrefWith({ host }), "data-key": `${name}/${host}` }, host) : target,
      state(health === "unhealthy" ? "stalled" : "unknown", health),
    ),
  );
  const health = targets && `${number(targets.healthy)} of ${counted(targets.count, "target")} healthy`;
  return h(
    "div",
    { class: "group" },
    line(h("strong", {}, name), troubleOr(object, calm)),
    h("div", { class: "muted" }, line(provider, health ?? detail), targets && detail),
    ailing,
  );
}

/** @type {(title: string, objects: ObjectCards) => Element | false} */
function objectCard(title, { count, first }) {
  const more = count > first.length ? [h("p", { class: "group muted" }, `and ${count - first.length} more`)] : [];
  return card(title, [...first.map(objectItem), ...more], count);
}

/** @type {(pool: AddressPoolCard) => Element} */
function addressPoolItem(pool) {
  const { name, allocated, size } = pool;
  // An IPv6 range has more addresses than anybody wants to read.
  const given = size > 2 ** 32 ? number(allocated) : `${number(allocated)} of ${number(size)}`;
  return h("div", { class: "group" }, line(h("strong", {}, name), `${given} given out`), troubleOr(pool, undefined));
}

/** @type {(view: FleetView) => Element[]} */
function certificateItems({ certificates: { count, oldest }, now }) {
  const items = oldest.map(({ cluster, name, nodeName, reason, since }) =>
    h(
      "div",
      { class: "group" },
      line(h("strong", {}, nodeName ?? name), ago(since, now)),
      h("span", { class: "muted" }, `${name} in ${cluster}: ${reason}`),
    ),
  );
  return count > oldest.length
    ? [...items, h("p", { class: "group muted" }, `and ${count - oldest.length} more`)]
    : items;
}

/** @type {(title: string, items: Element[], count?: number) => Element | false} */
function card(title, items, count = items.length) {
  return count > 0 && h("section", { class: "card", "aria-label": title }, cardHead(title, number(count)), items);
}

/** @type {(view: FleetView) => Child} */
export function groupCards(view) {
  const providers = view.providers.map((provider) => providerItem(provider, view.now));
  const clusters = view.clusters.map((cluster) =>
    h("div", { class: "group" }, line(h("strong", {}, cluster.name), troubleOr(cluster, state("ready")))),
  );
  return [
    card("Providers", providers),
    card("Pools", view.pools.map(poolItem)),
    card("Waiting certificate requests", certificateItems(view), view.certificates.count),
    card("Clusters", clusters),
    objectCard("Load balancers", view.loadBalancers),
    objectCard("Networks", view.networks),
    objectCard("Firewalls", view.firewalls),
    objectCard("Placement groups", view.placementGroups),
    card("Address pools", view.addressPools.map(addressPoolItem)),
  ];
}
