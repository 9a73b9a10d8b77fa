import { type ConfigMap, configMapsNamedBy, dataFields, hostSpecOf, withConfigMaps } from "@hostwright/core";
import { append, dig, type Fields, isFields, type Path, textAt } from "./data.ts";
import { type Complaint, complaintOf, type Entry, type Origin, spotOf } from "./entry.ts";
import { quote } from "./problem.ts";
import { suggestion } from "./validation/nearest.ts";

/** A Kubernetes ConfigMap among the documents. */
export interface FoundConfigMap extends ConfigMap {
  readonly origin: Origin;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly encrypted: boolean;
}

export interface Inlined {
  readonly entries: readonly Entry[];
  readonly complaints: readonly Complaint[];
  /** How many ConfigMaps were read. */
  readonly used: number;
}

const namePath = ["metadata", "name"];
const encrypted = "only Secrets are decrypted; keep this text plain, and ask for its secrets by placeholder";

export function configMapIn(document: unknown, origin: Origin): FoundConfigMap | undefined {
  if (textAt(document, "kind") !== "ConfigMap" || textAt(document, "apiVersion") !== "v1") return undefined;
  const mapAt = (field: string): Fields | undefined => [dig(document, field)].find(isFields);
  return {
    origin,
    name: textAt(document, ...namePath) ?? "",
    namespace: textAt(document, "metadata", "namespace"),
    encrypted: mapAt("sops") !== undefined,
    data: mapAt("data"),
    binaryData: mapAt("binaryData"),
  };
}

function adviceFor(name: string, known: readonly string[]): string {
  const generated = known.find((other) => other.includes(`${name}-`) && /-[a-z0-9]{10}$/.test(other));
  if (!generated) return suggestion(name, known);
  return `; Kustomize named it ${quote(generated)}, so add what \`hostwright schema --kustomize\` prints to \`configurations\``;
}

/** A fault in the content is told at the reference, since that is what the document has. */
function pathsAsWritten({ resource }: Entry): (path: Path) => Path {
  const referring: Path = dataFields.filter((field) => hostSpecOf(resource)?.[field]?.configMapRef);
  return (path) => (referring.includes(path.at(-2) ?? "") ? [...path.slice(0, -1), "configMapRef"] : path);
}

/** Puts the ConfigMaps' content into the objects that name them, so that a revision holds all that it means. */
export function inlineConfigMaps(entries: readonly Entry[], found: readonly FoundConfigMap[]): Inlined {
  const own = entries.find(({ resource }) => resource.metadata.namespace)?.resource.metadata.namespace;
  const byName = new Map<string, FoundConfigMap[]>();
  for (const one of found) if (!own || (one.namespace ?? own) === own) append(byName, one.name, one);

  const complaints: Complaint[] = [];
  const used = new Set<string>();
  const inlined = entries.map((entry) => {
    const names = configMapsNamedBy(entry.resource);
    if (names.length === 0) return entry;
    for (const name of names) if (byName.has(name)) used.add(name);
    const { resource, problems } = withConfigMaps(entry.resource, (name) => byName.get(name)?.[0]);
    for (const { name, path, message } of problems) {
      const advice = byName.has(name) ? "" : adviceFor(name, [...byName.keys()]);
      complaints.push(complaintOf(entry, { path, message: message + advice }));
    }
    return { ...entry, resource, asWritten: pathsAsWritten(entry) };
  });
  for (const name of used) {
    const [first, again] = byName.get(name) ?? [];
    if (first?.encrypted)
      complaints.push(complaintOf(first.origin, { path: ["sops"], onKey: true, message: encrypted }));
    if (!first || !again) continue;
    const message = `duplicate ConfigMap ${quote(name)}, first defined`;
    complaints.push({
      ...complaintOf(again.origin, { path: namePath, message }),
      other: spotOf(first.origin, namePath),
    });
  }
  return { entries: inlined, complaints, used: used.size };
}
