import type { HttpRequest, HttpResponse, Secret } from "@hostwright/core";

const canary = "canary-5f0c1b7e9a";

/** What every host of the suite boots with. */
export const userData = `#cloud-config\npassword: ${canary}\n`;

const secretName = "token|password|secret|key";
/** Shorter values turn up in ordinary words. */
const isTelling = (value: string): boolean => value.length >= 6;
const base64 = (text: string): string => Buffer.from(text).toString("base64");
const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** The values of keys named like a credential, and of such fields inside a document such as clouds.yaml. */
export function credentialsIn(secret: Secret): string[] {
  const field = new RegExp(`(?:${secretName})"?:\\s*["']?([^\\s"',}]+)`, "gi");
  return Object.entries(secret)
    .flatMap(([key, value]) =>
      new RegExp(secretName, "i").test(key)
        ? [value.trim()]
        : [...value.matchAll(field)].map((match) => match[1] ?? ""),
    )
    .filter(isTelling);
}

/** Tokens in a request's headers, which covers those that a login gave. */
export function credentialsSent({ headers }: HttpRequest): string[] {
  return Object.entries(headers)
    .filter(([name]) => /^authorization$|-token$|-key$/.test(name))
    .map(([, value]) => {
      const [, basic] = /^Basic (.+)/.exec(value) ?? [];
      return basic
        ? Buffer.from(basic, "base64")
            .toString()
            .replace(/^[^:]*:/, "")
        : value.replace(/^Bearer /, "");
    })
    .filter(isTelling);
}

/** What a JSON text gives away, if anything. */
export function leakIn(json: string, credentials: readonly string[]): "user data" | "a credential" | undefined {
  if (json.includes(canary) || json.includes(base64(userData))) return "user data";
  return credentials.some((value) => json.includes(escaped(value)) || json.includes(base64(value)))
    ? "a credential"
    : undefined;
}

/** A vendor's error reply, changed to quote the secrets that a request carried. */
export function echoing(reply: HttpResponse, request: HttpRequest, credentials: readonly string[]): HttpResponse {
  const inBody = [...credentials, userData, base64(userData)].filter((value) => request.body?.includes(escaped(value)));
  const quoted = escaped([...credentialsSent(request), ...inBody].join(" "));
  // Any JSON string with a space in it is taken for a message.
  const body = reply.body.replace(/"((?:[^"\\]|\\.)*)"/g, (whole, text: string) =>
    text.includes(" ") && !text.startsWith("{") ? `"${text} ${quoted}"` : whole,
  );
  return { ...reply, body };
}
