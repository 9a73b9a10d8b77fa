/**
 * What is on show. It lives in the URL's fragment, so that a view can be linked to and Back works.
 * @typedef {{ q: string, page: number, host: string }} Route
 */

/** @returns {Route} */
export function currentRoute() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return {
    q: parameters.get("q") ?? "",
    page: Number(parameters.get("page")) || 1,
    host: parameters.get("host") ?? "",
  };
}

/**
 * @param {Partial<Route>} changes
 * @returns {string}
 */
export function hrefWith(changes) {
  const { q, page, host } = { ...currentRoute(), ...changes };
  return `#${new URLSearchParams({ ...(q && { q }), ...(page > 1 && { page: String(page) }), ...(host && { host }) })}`;
}

/**
 * The attributes of a link that adds a `field:value` term to the search in place of that field's other values, or
 * takes it out again.
 * @param {string} term
 * @returns {Record<string, string | false>}
 */
export function toggling(term) {
  const terms = currentRoute().q.match(/\S+/g) ?? [];
  const active = terms.some((other) => other.toLowerCase() === term.toLowerCase());
  const field = term.slice(0, term.indexOf(":") + 1);
  const q = [...terms.filter((other) => !other.toLowerCase().startsWith(field)), ...(active ? [] : [term])].join(" ");
  return { href: hrefWith({ q, page: 1 }), "aria-current": active && "true", "data-key": term };
}
