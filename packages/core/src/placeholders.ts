/** `@@hostwright.NAME@@` or `@@hostwright.NAME|FILTER@@`, which means nothing to a shell, to Jinja or to Flux. */
const placeholder = /@@hostwright\.([^@|\s]*)(?:\|([^@\s]*))?@@/g;

const filters = new Map<string, (value: string) => string>([
  ["json", (value) => JSON.stringify(value)],
  ["shell", (value) => `'${value.replaceAll("'", "'\\''")}'`],
  ["base64", (value) => Buffer.from(value).toString("base64")],
]);

export const joinPlaceholders = [
  "join.token",
  "join.server",
  "join.endpoint",
  "join.caCert",
  "join.caCertHash",
] as const;

/** Only these keys are read for a host, so that no credential of the manager's can be sent to one. */
const userDataKeys = "value|user-data[-._a-zA-Z0-9]*";
export const userDataKeyPattern = `^(${userDataKeys})$`;
/** Names and keys can both have dots. The key begins as early as it can. */
const secretPlaceholder = new RegExp(`^secret\\.([a-z0-9][-.a-z0-9]*?)\\.(${userDataKeys})$`);

export interface SecretAsked {
  /** As `render` looks it up. */
  readonly placeholder: string;
  readonly name: string;
  readonly key: string;
}

export function secretsAskedFor(template = ""): SecretAsked[] {
  if (!template.includes("@@hostwright.secret.")) return [];
  return [...template.matchAll(placeholder)].flatMap(([, written = ""]) => {
    const [, name, key] = secretPlaceholder.exec(written) ?? [];
    return name && key ? [{ placeholder: written, name, key }] : [];
  });
}

function whyNoValue(name: string, values: ReadonlyMap<string, string>): string {
  if (name === versionPlaceholder) return "has a value only for a Node of a HostCluster with `kubeadm`";
  return name.startsWith("secret.") && !secretPlaceholder.test(name)
    ? "is not secret.NAME.KEY with `value`, or a key that starts with `user-data`; no other key can be sent to a host"
    : `has no value here; there are ${[...values.keys()].join(", ")}`;
}

export type Rendered =
  { readonly kind: "text"; readonly text: string } | { readonly kind: "invalid"; readonly message: string };

/** Values are put in once and never read again, so a value that looks like a placeholder stays text. */
export function render(template: string, values: ReadonlyMap<string, string>): Rendered {
  let message: string | undefined;
  const text = template.replace(placeholder, (written, name: string, filterName: string | undefined) => {
    const value = values.get(name);
    const filter = filterName === undefined ? String : filters.get(filterName);
    if (value !== undefined && filter) return filter(value);
    message ??= filter
      ? `${written} ${whyNoValue(name, values)}`
      : `${written} names no filter; there are ${[...filters.keys()].join(", ")}`;
    return written;
  });
  return message ? { kind: "invalid", message } : { kind: "text", text };
}

export const versionPlaceholder = "kubernetes.version";

export function asksForVersion(template: string): boolean {
  return template.includes(`@@hostwright.${versionPlaceholder}`);
}

export function asksForJoinToken(template: string): boolean {
  return template.includes("@@hostwright.join.");
}
