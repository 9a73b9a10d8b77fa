import { parseAllDocuments, type ScalarTag, stringify } from "yaml";

/** Kubernetes reads YAML 1.1, where `mode: 0644` is octal and `yes` is true. */
const olderScalars: ScalarTag[] = [
  { tag: "tag:yaml.org,2002:int", default: true, test: /^0[0-7]+$/, resolve: (text) => Number.parseInt(text, 8) },
  { tag: "tag:yaml.org,2002:bool", default: true, test: /^(y|Y|yes|Yes|YES|on|On|ON)$/, resolve: () => true },
  { tag: "tag:yaml.org,2002:bool", default: true, test: /^(n|N|no|No|NO|off|Off|OFF)$/, resolve: () => false },
];

/** The documents that are not empty. It throws without quoting the text, which may hold a Secret. */
export function readYaml(text: string): unknown[] {
  const options = { merge: true, logLevel: "error", uniqueKeys: false } as const;
  return [...parseAllDocuments(text, { ...options, customTags: (tags) => [...olderScalars, ...tags] })]
    .map((document) => {
      const [error] = document.errors;
      if (error) throw new Error(`it is not valid YAML (line ${error.linePos?.[0].line})`);
      try {
        return document.toJS();
      } catch {
        throw new Error("it is not valid YAML (an alias)");
      }
    })
    .filter((value) => value !== null);
}

export function writeYaml(value: unknown): string {
  return stringify(value, { compat: "yaml-1.1", lineWidth: 0, aliasDuplicateObjects: false });
}

export function isMapping(value: unknown): value is Readonly<Record<string, unknown>> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
