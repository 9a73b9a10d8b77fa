import { type CloudConfig, plainUrl } from "./clouds-yaml.ts";

export interface CatalogEntry {
  readonly type: string;
  readonly interface: string;
  readonly region: string | undefined;
  readonly url: string;
}

export type Choice =
  | { readonly kind: "found"; readonly url: string; readonly region: string | undefined }
  | { readonly kind: "missing"; readonly message: string };

function distinct(values: readonly (string | undefined)[]): string[] {
  return [...new Set(values.map((value) => value ?? "(none)"))];
}

/** Never guesses a region: the same project in another region has none of our servers. */
export function chooseEndpoint(
  catalog: readonly CatalogEntry[],
  types: readonly string[],
  config: CloudConfig,
): Choice {
  const override = types.map((type) => config.overrides.get(type)).find((url) => url !== undefined);
  if (override !== undefined) return { kind: "found", url: override, region: config.region };

  const offered = types.flatMap((type) => catalog.filter((entry) => entry.type === type));
  const usable = offered.filter(
    (entry) => entry.interface === config.interface && (config.region === undefined || entry.region === config.region),
  );
  const [first] = usable;
  if (first === undefined) {
    const others = distinct(offered.map((entry) => `${entry.interface} in ${entry.region ?? "no region"}`));
    const wanted = `${config.interface} ${types[0]} endpoint${config.region ? ` in ${config.region}` : ""}`;
    const hint = others.length > 0 ? `; it has ${others.join(", ")}` : "";
    return { kind: "missing", message: `the catalog has no ${wanted}${hint}` };
  }
  const regions = distinct(usable.map((entry) => entry.region));
  if (regions.length > 1) {
    return { kind: "missing", message: `set region_name in clouds.yaml to one of ${regions.join(", ")}` };
  }
  const url = plainUrl(first.url);
  if (url === undefined)
    return { kind: "missing", message: `the catalog's ${types[0]} endpoint is not an http(s) URL` };
  return { kind: "found", url, region: first.region };
}

/**
 * Catalogs give URLs with or without the API's version, and some put the project's id after it. The call's own version
 * wins: under `/v2`, Nova ignores microversions.
 */
export function locate(url: string, path: string): { readonly baseUrl: string; readonly path: string } {
  const { origin, pathname } = new URL(url);
  const [, root, listed, project = ""] = /^(.*)(\/v\d+(?:\.\d+)?)(\/[^/]+)?$/.exec(pathname) ?? [];
  if (listed === undefined) return { baseUrl: url, path };
  const wanted = /^\/v\d+(\.\d+)?(?=\/|$)/.exec(path)?.[0] ?? "";
  return { baseUrl: origin + root + (wanted || listed) + project, path: path.slice(wanted.length) };
}
