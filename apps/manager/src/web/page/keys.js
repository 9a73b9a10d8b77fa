/** @type {(step: number) => void} */
function moveAmongHosts(step) {
  const links = [...document.querySelectorAll("tbody a")].filter((link) => link instanceof HTMLElement);
  const from = links.findIndex((link) => link.matches(":focus"));
  links[Math.max(0, Math.min(links.length - 1, from + step))]?.focus();
}

/**
 * @param {HTMLInputElement} search
 * @param {() => void} clearSearch
 * @returns {(event: KeyboardEvent) => (() => void) | undefined} What a key does, where the focus now is.
 */
export function keyMap(search, clearSearch) {
  const next = () => moveAmongHosts(1);
  const previous = () => moveAmongHosts(-1);
  const toSearch = () => {
    search.focus();
    search.select();
  };
  /** @type {Record<string, () => void>} */
  const inSearch = { ArrowDown: next, Enter: next, Escape: clearSearch };
  /** @type {Record<string, () => void>} */
  const anywhere = { "/": toSearch, j: next, k: previous, Escape: clearSearch };
  /** @type {Record<string, () => void>} */
  const inTable = { ...anywhere, ArrowDown: next, ArrowUp: previous };
  return ({ key, target, ctrlKey, metaKey, altKey, isComposing }) => {
    if (ctrlKey || metaKey || altKey || isComposing) return undefined;
    if (target === search) return inSearch[key];
    return (target instanceof Element && target.closest("tbody") ? inTable : anywhere)[key];
  };
}
