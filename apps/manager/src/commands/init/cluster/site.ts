/** What a cluster's repository needs that differs from one provider to the next. All text is YAML or shell. */
export interface Site {
  /** The HostCluster's `endpoint`. */
  readonly endpoint: string;
  /** Fields of the HostPool's spec and of its template's, for each role. */
  pool(role: "control-plane" | "workers"): { readonly spec: string; readonly template: string };
  /** The end of every host's user data, and of a member's alone. */
  readonly onEachHost?: string;
  readonly onEachMember?: string;
  /** More files of the inventory, by name. */
  readonly files: Readonly<Record<string, string>>;
  /** What a person has to edit or know before the first sync. */
  readonly advice: string;
}

export function indented(text: string, spaces: number): string {
  return text.trimEnd().replace(/^(?=.)/gm, " ".repeat(spaces));
}

export function header(kind: string, name: string): string {
  return `apiVersion: ${kind === "ConfigMap" ? "v1" : "hostwright.dev/v1alpha1"}\nkind: ${kind}\nmetadata: { name: ${name} }`;
}
