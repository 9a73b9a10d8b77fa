import { isFields, type Path } from "../data.ts";

/** What Kustomize does with a file. A `resource` may also be a folder, and a `component` must be. */
export type Role = "resource" | "component" | "patch" | "transformer" | "data";

export type Reference =
  | { readonly kind: "path"; readonly at: Path; readonly role: Role; readonly target: string }
  | { readonly kind: "inlinePatch"; readonly at: Path; readonly text: string }
  | { readonly kind: "refused"; readonly at: Path; readonly message: string };

type Found = readonly [at: Path, value: unknown];

/** Every place where a kustomization names a file or a folder. `*` stands for each item of a list. */
const places: Readonly<Record<Role, readonly string[]>> = {
  resource: ["resources.*", "bases.*"],
  component: ["components.*"],
  patch: ["patchesStrategicMerge.*", "patches.*.path", "patchesJson6902.*.path"],
  transformer: ["transformers.*"],
  data: [
    "configurations.*",
    "crds.*",
    "openapi.path",
    "replacements.*.path",
    ...["configMapGenerator", "secretGenerator"].flatMap((generator) =>
      ["files.*", "envs.*", "env"].map((field) => `${generator}.*.${field}`),
    ),
  ],
};
const inlinePatches = ["patches.*.patch", "patchesJson6902.*.patch"];
const plugins = ["generators.*", "validators.*", "helmCharts.*", "helmChartInflationGenerator.*"];
const remote = /^([a-z][a-z0-9+.-]*:|[\w-]+@[^/]*[:/]|github\.com\/)/i;

export const noPlugins = "plugins and Helm charts are not run, since an inventory may start no program";

/** Kustomize reads its fields as Go does, in any case. */
function folded(key: string): string {
  return key.toUpperCase().toLowerCase();
}

function childrenOf([at, value]: Found, step: string): Found[] {
  if (step === "*") return Array.isArray(value) ? value.map((item, index) => [[...at, index], item]) : [];
  return Object.entries(isFields(value) ? value : {})
    .filter(([key]) => folded(key) === folded(step))
    .map(([key, inner]) => [[...at, key], inner]);
}

function select(kustomization: unknown, patterns: readonly string[]): Found[] {
  return patterns.flatMap((pattern) =>
    pattern
      .split(".")
      .reduce<Found[]>((found, step) => found.flatMap((one) => childrenOf(one, step)), [[[], kustomization]]),
  );
}

function referenceAt(at: Path, written: string, role: Role): Reference {
  // A generator's file may be written as KEY=PATH.
  const target = folded(String(at[2])) === "files" ? written.slice(written.indexOf("=") + 1) : written;
  if (remote.test(target)) {
    const message = "remote bases and files are not fetched, since a revision must hold all that it means; copy it in";
    return { kind: "refused", at, message };
  }
  if (target.startsWith("/")) return { kind: "refused", at, message: "write a path relative to this file" };
  if (role === "patch" && at.length === 2 && /\n|^\s*\{/.test(target)) return { kind: "inlinePatch", at, text: target };
  if (role === "transformer" && /\n|^\s*\{/.test(target))
    return { kind: "refused", at, message: "put this transformer in a file of its own" };
  return { kind: "path", at, role, target };
}

/** All that a kustomization draws on. A value of the wrong type is left for Kustomize to refuse. */
export function* referencesOf(kustomization: unknown): Iterable<Reference> {
  for (const [role, patterns] of Object.entries(places) as [Role, string[]][]) {
    for (const [at, value] of select(kustomization, patterns))
      if (typeof value === "string" && value !== "") yield referenceAt(at, value, role);
  }
  for (const [at, text] of select(kustomization, inlinePatches))
    if (typeof text === "string") yield { kind: "inlinePatch", at, text };
  for (const [at] of select(kustomization, plugins)) yield { kind: "refused", at, message: noPlugins };
}
