import type { Secret } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";

const operation = "read secret";

/** A one-line value, without the byte-order mark and the line end that editors and `echo` add. */
export function optionalLine(secret: Secret, key: string): string | undefined {
  return secret[key]?.replace(/^\uFEFF/, "").replace(/(\r?\n)+$/, "") || undefined;
}

export function requiredLine(secret: Secret, key: string): Result<string> {
  const value = optionalLine(secret, key);
  if (value === undefined) return fail(fault("Credentials", operation, `the key "${key}" is missing or empty`));
  if (/\p{Cc}/u.test(value)) return fail(fault("Credentials", operation, `the key "${key}" has more than one line`));
  return ok(value);
}

/** The secret's `endpoint`, or the vendor's own. */
export function endpointOf(secret: Secret, standard?: string): Result<string> {
  // An empty key is a mistake. Falling back would send a private endpoint's credential to the vendor.
  const written = secret.endpoint?.trim() ?? standard;
  if (written === undefined) return requiredLine(secret, "endpoint");
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !/[?#]/.test(url.href))
    return ok(url.href);
  return fail(fault("Credentials", operation, 'the key "endpoint" is not an http(s) URL without a login or a query'));
}
