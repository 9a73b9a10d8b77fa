/**
 * The system's theme holds until the button asks for the other one. Asking for the system's again forgets the choice.
 * @param {HTMLElement} button
 */
export function offerTheme(button) {
  const systemDark = matchMedia("(prefers-color-scheme: dark)");
  const system = () => (systemDark.matches ? "dark" : "light");
  const current = () => localStorage.getItem("theme") ?? system();
  const other = () => (current() === "dark" ? "light" : "dark");
  const show = () => {
    document.documentElement.dataset.theme = current();
    button.textContent = other() === "dark" ? "Dark theme" : "Light theme";
  };
  button.addEventListener("click", () => {
    if (other() === system()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", other());
    show();
  });
  systemDark.addEventListener("change", show);
  show();
}
