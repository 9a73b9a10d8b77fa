import type { Secret } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { optionalLine, type Tls } from "@hostwright/provider-kit";
import { type Credentials, credentialsOf, type Lookup } from "./credentials.ts";
import { cloudsIn, isMapping, type Mapping, unusable } from "./document.ts";

export interface CloudConfig {
  /** Ends in `/v3`. */
  readonly authUrl: string;
  readonly credentials: Credentials;
  readonly region: string | undefined;
  readonly interface: string;
  /** By service type, from `<type>_endpoint_override`. */
  readonly overrides: ReadonlyMap<string, string>;
  readonly tls: Tls;
  /** What to tell a person whose cloud shows a certificate that cannot be verified. */
  readonly tlsAdvice: string;
}

/** The URL without a trailing slash, if it is a plain http(s) one. */
export function plainUrl(written: string): string | undefined {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) return undefined;
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function chooseCloud(clouds: ReadonlyMap<string, Mapping>, wanted: string | undefined): Result<string> {
  const [first, ...others] = clouds.keys();
  if (first === undefined) return unusable('clouds.yaml has no entry under "clouds"');
  if (wanted === undefined ? others.length === 0 : clouds.has(wanted)) return ok(wanted ?? first);
  return unusable(`set the key "cloud" to one of the entries in clouds.yaml: ${[first, ...others].join(", ")}`);
}

/** Like the OpenStack SDK, takes `-` for `_`, and login settings beside `auth` as well as inside it. */
function flatten(entries: readonly (Mapping | undefined)[]): Map<string, string> {
  const values = new Map<string, string>();
  for (const entry of entries) {
    const region: unknown = Array.isArray(entry?.regions) ? entry.regions[0] : undefined;
    const firstRegion = { region_name: isMapping(region) ? region.name : region };
    for (const [key, value] of [firstRegion, entry, entry?.auth].filter(isMapping).flatMap(Object.entries)) {
      const text = typeof value === "string" ? value.replace(/\n$/, "") : "";
      if (text !== "") values.set(key.replaceAll("-", "_"), text);
    }
  }
  return values;
}

/** What the chosen region's own `values` say goes over the rest of the entry. */
function forRegion(entries: readonly (Mapping | undefined)[], chosen: string | undefined): Map<string, string> {
  const name = chosen ?? flatten(entries).get("region_name");
  const regions = entries.flatMap((entry): unknown[] => (Array.isArray(entry?.regions) ? entry.regions : []));
  const own = regions.filter(isMapping).filter((region) => region.name === name);
  return flatten([...entries, ...own.map(({ values }) => values).filter(isMapping)]);
}

function readEntry(secret: Secret): Result<Map<string, string>> {
  if (!secret["clouds.yaml"]) return unusable('the key "clouds.yaml" is missing or empty');
  const clouds = cloudsIn("clouds.yaml", secret["clouds.yaml"]);
  if (!clouds.ok) return clouds;
  const name = chooseCloud(clouds.value, optionalLine(secret, "cloud"));
  if (!name.ok) return name;
  const secure = secret["secure.yaml"] ? cloudsIn("secure.yaml", secret["secure.yaml"]) : ok(undefined);
  if (!secure.ok) return secure;
  return ok(forRegion([clouds.value.get(name.value), secure.value?.get(name.value)], optionalLine(secret, "region")));
}

function authUrlOf(get: Lookup): Result<string> {
  const written = get("auth_url");
  if (written === undefined) {
    return unusable(`clouds.yaml lacks auth.auth_url${get("profile") ? ", and its profile is not looked up" : ""}`);
  }
  const url = plainUrl(written);
  if (url === undefined) return unusable("auth_url in clouds.yaml is not an http(s) URL without a login or a query");
  return ok(`${url.replace(/\/v(3(\.\d+)?|2\.0)$/, "")}/v3`);
}

function overridesOf(values: ReadonlyMap<string, string>): Result<Map<string, string>> {
  const overrides = new Map<string, string>();
  for (const [key, value] of values) {
    const type = /^(\w+)_endpoint_override$/.exec(key)?.[1];
    if (type === undefined) continue;
    const url = plainUrl(value);
    if (url === undefined) return unusable(`${key} in clouds.yaml is not an http(s) URL without a login or a query`);
    overrides.set(type.replaceAll("_", "-"), url);
  }
  return ok(overrides);
}

function tlsAdviceOf(get: Lookup): string {
  const cure = "put the cloud's CA certificate in the secret's key \"ca.crt\"";
  if (/^(false|no|off)$/i.test(get("verify") ?? "") || /^(true|yes|on)$/i.test(get("insecure") ?? "")) {
    return `TLS is always verified, whatever clouds.yaml says: ${cure}`;
  }
  return get("cacert") ? `the file that cacert names is never read: ${cure}` : cure;
}

/**
 * An entry that goes without Keystone, as a standalone Ironic's does, in the form of a secret with `endpoint`,
 * `username` and `password`. Undefined for any other entry.
 */
export function readStandalone(secret: Secret, serviceType: string): Result<Secret | undefined> {
  const entry = readEntry(secret);
  if (!entry.ok) return entry;
  const method = entry.value.get("auth_type")?.toLowerCase();
  if (method !== "http_basic" && method !== "none") return ok(undefined);
  const endpoint = entry.value.get(`${serviceType}_endpoint_override`) ?? entry.value.get("endpoint");
  if (endpoint === undefined) return unusable(`clouds.yaml has auth_type ${method}, and lacks endpoint`);
  if (method === "none") return ok({ endpoint });
  const [username, password] = [entry.value.get("username"), entry.value.get("password")];
  return username && password
    ? ok({ endpoint, username, password })
    : unusable("clouds.yaml lacks auth.username or auth.password");
}

/** Reads the secret alone: no local file, environment variable or vendor profile. */
export function readCloudConfig(secret: Secret): Result<CloudConfig> {
  const entry = readEntry(secret);
  if (!entry.ok) return entry;
  const get: Lookup = (...keys) => keys.map((key) => entry.value.get(key)).find((value) => value !== undefined);
  const credentials = credentialsOf(get);
  const authUrl = authUrlOf(get);
  const overrides = overridesOf(entry.value);
  if (!authUrl.ok) return authUrl;
  if (!credentials.ok) return credentials;
  if (!overrides.ok) return overrides;
  if (get("cert") && !(secret["tls.crt"] && secret["tls.key"])) {
    return unusable('the files that cert and key name are never read: put them in the keys "tls.crt" and "tls.key"');
  }
  return ok({
    authUrl: authUrl.value,
    credentials: credentials.value,
    region: optionalLine(secret, "region") ?? get("region_name"),
    interface: (get("interface", "endpoint_type") ?? "public").replace(/URL$/, ""),
    overrides: overrides.value,
    tls: { ca: secret["ca.crt"], cert: secret["tls.crt"], key: secret["tls.key"] },
    tlsAdvice: tlsAdviceOf(get),
  });
}
