import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): string => (systemDark.matches ? "dark" : "light");

/** A browser may refuse storage. The choice then lasts until the page is left. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** The system's theme holds until the button asks for the other one. Asking for the system's again forgets the choice. */
export function ThemeButton(): VNode {
  const [system, setSystem] = useState(systemTheme);
  const [chosen, setChosen] = useState(() => withStorage((storage) => storage.getItem("theme")));
  const theme = chosen ?? system;
  const other = theme === "dark" ? "light" : "dark";
  useLayoutEffect(() => systemDark.addEventListener("change", () => setSystem(systemTheme())), []);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  const choose = (): void => {
    setChosen(other === system ? undefined : other);
    withStorage((storage) => (other === system ? storage.removeItem("theme") : storage.setItem("theme", other)));
  };
  return (
    <button type="button" onClick={choose}>
      {other === "dark" ? "Dark theme" : "Light theme"}
    </button>
  );
}
