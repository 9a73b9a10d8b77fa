import type { ListName } from "../model.ts";

/** What is on show. It lives in the URL's fragment, so that a view can be linked to and Back works. */
export interface Route {
  readonly list: ListName;
  readonly q: string;
  readonly page: number;
  /** At most one of these two has its panel open. */
  readonly host: string;
  readonly object: string;
}

export const lists: readonly ListName[] = ["hosts", "objects", "orphans", "history"];

/** A server refuses a very long URL, which would look like a manager that does not answer. */
const longestSearch = 500;

const start: Route = { list: "hosts", q: "", page: 1, host: "", object: "" };

export function currentRoute(): Route {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const text = (name: keyof Route): string => parameters.get(name) ?? "";
  return {
    list: lists.find((list) => list === text("list")) ?? start.list,
    q: text("q").slice(0, longestSearch),
    page: Number(text("page")) || start.page,
    host: text("host"),
    object: text("object"),
  };
}

export function hrefWith(changes: Partial<Route>): string {
  const opens = changes.host !== undefined || changes.object !== undefined;
  const route = { ...currentRoute(), ...(opens && { host: "", object: "" }), ...changes };
  const unusual = Object.entries(route).filter(([name, value]) => value !== start[name as keyof Route]);
  return `#${new URLSearchParams(unusual.map(([name, value]) => [name, String(value)]))}`;
}

export function panelOf({ host, object }: Route): string {
  return host || object;
}

interface Link {
  readonly href: string;
  readonly "aria-current"?: "true";
}

function linkToHosts(q: string, active: boolean): Link {
  return { href: hrefWith({ list: "hosts", q, page: 1 }), "aria-current": active ? "true" : undefined };
}

/** For a count over the whole fleet: the term takes the place of the search, so that the list has that many. */
export function choosing(term: string): Link {
  const { list, q } = currentRoute();
  const active = list === "hosts" && q.trim().toLowerCase() === term.toLowerCase();
  return linkToHosts(active ? "" : term, active);
}

/** For a count within the search: a `field:value` term is added in place of that field's others, or taken out again. */
export function narrowing(term: string): Link {
  const terms = currentRoute().q.match(/\S+/g) ?? [];
  const active = terms.some((other) => other.toLowerCase() === term.toLowerCase());
  const field = term.slice(0, term.indexOf(":") + 1);
  const others = terms.filter((other) => !other.toLowerCase().startsWith(field));
  return linkToHosts([...others, ...(active ? [] : [term])].join(" "), active);
}
