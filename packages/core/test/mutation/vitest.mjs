// As much of Vitest as core's tests use, on top of Mocha.
import { format } from "node:util";

export { expect } from "vitest";
export const { describe } = globalThis;

export const test = (title, body) => globalThis.it(title, body);
test.each = (rows) => (title, body) => {
  for (const row of rows) test(format(title, ...row.slice(0, title.split("%s").length - 1)), () => body(...row));
};
