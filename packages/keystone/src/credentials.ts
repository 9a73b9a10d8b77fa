import { ok, type Result } from "@hostwright/errors";
import { unusable } from "./document.ts";

/** The first of these keys that the cloud's entry sets. */
export type Lookup = (...keys: string[]) => string | undefined;

export interface Credentials {
  /** The `auth` object of Keystone's login request. */
  readonly auth: object;
  /** The password, token or application credential's secret within it. */
  readonly secret: string;
}

type Reference = { readonly id: string } | { readonly name: string };

const methods = new Map([
  ["password", withPassword],
  ["applicationcredential", withApplicationCredential],
  ["token", withToken],
]);

function lacks(what: string): Result<never> {
  return unusable(`clouds.yaml lacks ${what}`);
}

function reference(id: string | undefined, name: string | undefined): Reference | undefined {
  if (id !== undefined) return { id };
  return name === undefined ? undefined : { name };
}

function domainOf(get: Lookup, owner: "user" | "project"): Reference {
  const other = owner === "user" ? "project" : "user";
  return (
    reference(get(`${owner}_domain_id`), get(`${owner}_domain_name`, `${owner}_domain`)) ??
    reference(get("domain_id"), get("domain_name", "domain")) ??
    reference(get("default_domain_id", "default_domain"), get("default_domain_name")) ??
    reference(get(`${other}_domain_id`), get(`${other}_domain_name`, `${other}_domain`)) ?? { id: "default" }
  );
}

function inDomain(found: Reference | undefined, domain: Reference): object | undefined {
  return found && "name" in found ? { ...found, domain } : found;
}

function userOf(get: Lookup): object | undefined {
  return inDomain(reference(get("user_id"), get("username", "user_name")), domainOf(get, "user"));
}

/** With no scope, Keystone uses the user's default project. */
function scopeOf(get: Lookup): object | undefined {
  const trust = get("trust_id");
  if (trust !== undefined) return { "OS-TRUST:trust": { id: trust } };
  if (get("system_scope") === "all") return { system: { all: true } };
  const named = reference(get("project_id", "tenant_id"), get("project_name", "tenant_name"));
  return named && { project: inDomain(named, domainOf(get, "project")) };
}

function login(method: string, proof: object, secret: string, scope?: object): Result<Credentials> {
  return ok({ auth: { identity: { methods: [method], [method]: proof }, ...(scope && { scope }) }, secret });
}

function withPassword(get: Lookup): Result<Credentials> {
  const user = userOf(get);
  const password = get("password");
  if (user === undefined) return lacks("auth.username or auth.user_id");
  if (password === undefined) return lacks('auth.password; add it there or in the secret\'s key "secure.yaml"');
  return login("password", { user: { ...user, password } }, password, scopeOf(get));
}

/** It belongs to one project, and Keystone refuses it if a scope comes with it. */
function withApplicationCredential(get: Lookup): Result<Credentials> {
  const named = reference(get("application_credential_id"), get("application_credential_name"));
  const secret = get("application_credential_secret");
  if (named === undefined) return lacks("auth.application_credential_id or auth.application_credential_name");
  if (secret === undefined) return lacks("auth.application_credential_secret");
  if ("id" in named) return login("application_credential", { ...named, secret }, secret);
  const user = userOf(get);
  if (user === undefined) return lacks("auth.username or auth.user_id, which a credential given by name needs");
  return login("application_credential", { ...named, secret, user }, secret);
}

function withToken(get: Lookup): Result<Credentials> {
  const token = get("token", "auth_token");
  return token === undefined ? lacks("auth.token") : login("token", { id: token }, token, scopeOf(get));
}

function impliedMethod(get: Lookup): string {
  if (get("application_credential_secret", "application_credential_id")) return "applicationcredential";
  return get("token", "auth_token") && !get("password") ? "token" : "password";
}

export function credentialsOf(get: Lookup): Result<Credentials> {
  const written = get("auth_type")?.toLowerCase().replace(/^v3|_/g, "");
  const method = methods.get(written ?? impliedMethod(get));
  return method?.(get) ?? unusable("auth_type in clouds.yaml must be password, v3applicationcredential or token");
}
