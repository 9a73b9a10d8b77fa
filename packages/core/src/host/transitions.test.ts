import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hostTransitions } from "./transitions.ts";

test("the manual's diagram shows the declared transitions and no other", () => {
  const manual = readFileSync(new URL("../../../../docs/architecture.md", import.meta.url), "utf8");
  const [, diagram] = /stateDiagram-v2([^`]*)/.exec(manual);
  const drawn = [...diagram.matchAll(/(\w+) --> (\w+)/g)].map(([, from, to]) => `${from} > ${to}`);
  const declared = Object.entries(hostTransitions).flatMap(([from, next]) => next.map((to) => `${from} > ${to}`));
  expect(drawn.sort()).toEqual(declared.sort());
});
