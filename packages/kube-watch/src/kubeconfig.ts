export type Fields = Readonly<Record<string, unknown>>;

/** A kubeconfig's entries by name. */
export interface Kubeconfig {
  readonly currentContext: string | undefined;
  readonly clusters: ReadonlyMap<string, Fields>;
  readonly users: ReadonlyMap<string, Fields>;
  readonly contexts: ReadonlyMap<string, Fields>;
}

/** What one context points at. */
export interface Target {
  readonly cluster: Fields;
  readonly user: Fields;
  readonly namespace: string | undefined;
}

export const fileFields = ["certificate-authority", "client-certificate", "client-key", "tokenFile", "token-file"];

function fieldsOf(value: unknown): Fields {
  return value && typeof value === "object" ? (value as Fields) : {};
}

function textOf(value: unknown): string | undefined {
  return value ? String(value) : undefined;
}

function byName(list: unknown, key: string): Map<string, Fields> {
  const entries = Array.isArray(list) ? list.map(fieldsOf) : [];
  return new Map(entries.map((entry) => [String(entry.name), fieldsOf(entry[key])]));
}

/** No message here or in `selectTarget` quotes the text, which holds credentials. */
export async function parseKubeconfig(text: string, label: string): Promise<Kubeconfig> {
  const { parse, YAMLParseError } = await import("./libraries.ts");
  let root: Fields;
  try {
    root = fieldsOf(parse(text, { logLevel: "error", merge: true }));
  } catch (error) {
    const line = error instanceof YAMLParseError && error.linePos?.[0].line;
    throw new Error(`${label} is not valid YAML${line ? ` (line ${line})` : ""}`);
  }
  return {
    currentContext: textOf(root["current-context"]),
    clusters: byName(root.clusters, "cluster"),
    users: byName(root.users, "user"),
    contexts: byName(root.contexts, "context"),
  };
}

/** As in kubectl, the first file to define a name wins. */
export function mergeKubeconfigs(configs: readonly Kubeconfig[]): Kubeconfig {
  const merged = (key: "clusters" | "users" | "contexts"): Map<string, Fields> =>
    new Map(configs.toReversed().flatMap((config) => [...config[key]]));
  return {
    currentContext: configs.find(({ currentContext }) => currentContext)?.currentContext,
    clusters: merged("clusters"),
    users: merged("users"),
    contexts: merged("contexts"),
  };
}

export function selectTarget(config: Kubeconfig, label: string, wanted?: string): Target {
  const name = wanted ?? config.currentContext;
  if (name === undefined) throw new Error(`${label} has no current-context`);
  const context = config.contexts.get(name);
  if (!context) throw new Error(`${label} lacks ${wanted ? `the context "${wanted}"` : "its current context"}`);
  const cluster = config.clusters.get(String(context.cluster));
  if (!cluster) throw new Error(`${label} lacks the cluster that the context names`);
  const user = context.user ? config.users.get(String(context.user)) : {};
  if (!user) throw new Error(`${label} lacks the user that the context names`);
  const url = URL.parse(String(cluster.server));
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new Error(`${label} needs a server that is an http or https URL without a password`);
  return { cluster, user, namespace: textOf(context.namespace) };
}
