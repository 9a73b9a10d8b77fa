export interface Controls {
  search(q: string): void;
  /** Runs an action once the list is the one for what has been typed. */
  whenListed(action: () => void): void;
}

function searchBox(): HTMLInputElement | null {
  return document.querySelector("input[type=search]");
}

function moveInList(step: number): void {
  const links = [...document.querySelectorAll<HTMLElement>("#found tbody a")];
  const from = links.findIndex((link) => link.matches(":focus"));
  links[Math.max(0, Math.min(links.length - 1, from + step))]?.focus();
}

/** A second Enter may have been pressed before the first could move the focus out of the search. */
function enter(): void {
  const focused = document.activeElement;
  if (focused instanceof HTMLAnchorElement) focused.click();
  else moveInList(1);
}

function toSearch(): void {
  searchBox()?.focus();
  searchBox()?.select();
}

/** What a key does, where the focus now is. */
export function actionFor(event: KeyboardEvent, { search, whenListed }: Controls): (() => void) | undefined {
  const { key, target, ctrlKey, metaKey, altKey, isComposing } = event;
  if (ctrlKey || metaKey || altKey || isComposing) return undefined;
  if (key === "Escape") return () => search("");
  const move = (step: number) => () => whenListed(() => moveInList(step));
  if (target === searchBox()) return { ArrowDown: move(1), Enter: () => whenListed(enter) }[key];
  const inList = target instanceof Element && target.closest("#found tbody");
  return { "/": toSearch, j: move(1), k: move(-1), ...(inList && { ArrowDown: move(1), ArrowUp: move(-1) }) }[key];
}
