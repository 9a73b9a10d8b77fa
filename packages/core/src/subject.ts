import type { Provider, Subject } from "./contract/provider.ts";
import { type Rendered, render } from "./placeholders.ts";
import type { HostPool } from "./resources.ts";
import type { HostSpec } from "./schema/host.ts";

export function blockOf(spec: HostSpec, provider: Provider): object {
  const block = spec[provider.type] ?? {};
  return provider.normalize?.(block) ?? block;
}

/** A claimed physical host: the Host owns the hardware and `vars`; the pool owns the image, user data and `node`. */
export function claimedSpec(spec: HostSpec, pool: HostPool, type: string): HostSpec {
  const template = pool.spec.template.spec;
  return {
    ...spec,
    ...template,
    provider: spec.provider,
    state: "Provisioned",
    powered: undefined,
    updatePolicy: "Report",
    userData: template.userData,
    networkData: spec.networkData ?? template.networkData,
    addressPools:
      spec.addressPools && template.addressPools
        ? [...new Set([...template.addressPools, ...spec.addressPools])]
        : (template.addressPools ?? spec.addressPools),
    vars: { ...template.vars, ...spec.vars },
    [type]: { ...(spec[type] as object), ...(template[type] as object) },
  };
}

/** The placeholders that are known before the host has a name of its own. */
export function namingValues(name: string, spec: HostSpec, provider: Provider): Map<string, string> {
  const values = new Map([["name", name]]);
  if (spec.node) values.set("cluster", spec.node.cluster);
  const serverId = provider.kind === "physical" ? provider.locate?.(blockOf(spec, provider)) : undefined;
  if (serverId !== undefined) values.set("serverId", serverId);
  for (const [key, value] of Object.entries(spec.vars ?? {})) values.set(`vars.${key}`, value);
  return values;
}

export function hostnameOf(name: string, spec: HostSpec, provider: Provider): Rendered {
  if (spec.hostname === undefined) return { kind: "text", text: name };
  return render(spec.hostname, namingValues(name, spec, provider));
}

/** For a spec that `checkHost` has passed. */
export function subjectOf(name: string, spec: HostSpec, provider: Provider, fleet: string): Subject {
  const hostname = hostnameOf(name, spec, provider);
  return {
    name,
    hostname: hostname.kind === "text" ? hostname.text : name,
    fleet,
    spec: blockOf(spec, provider),
    common: spec,
  };
}
