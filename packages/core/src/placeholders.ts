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
      ? `${written} has no value here; there are ${[...values.keys()].join(", ")}`
      : `${written} names no filter; there are ${[...filters.keys()].join(", ")}`;
    return written;
  });
  return message ? { kind: "invalid", message } : { kind: "text", text };
}

export function asksForJoinToken(template: string): boolean {
  return template.includes("@@hostwright.join.");
}
