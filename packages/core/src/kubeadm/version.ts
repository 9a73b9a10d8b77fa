function partsOf(version: string): [minor: number, patch: number] {
  const [, minor, patch] = /^v?1\.(\d+)\.(\d+)/.exec(version) ?? [];
  return [Number(minor ?? 0), Number(patch ?? 0)];
}

export function minorOf(version: string): number {
  return partsOf(version)[0];
}

/** Negative if the first is older. What follows the patch number, such as a vendor's build, does not count. */
export function compareVersions(a: string, b: string): number {
  const [one, other] = [partsOf(a), partsOf(b)];
  return one[0] - other[0] || one[1] - other[1];
}

/** As a spec writes it. */
export function plainVersion(version: string): string {
  return `v1.${partsOf(version).join(".")}`;
}

/** Oldest first. */
export function sortVersions(versions: readonly (string | undefined)[]): string[] {
  const distinct = [...new Set(versions)].filter((it) => it !== undefined);
  return [...new Set(distinct.map(plainVersion))].sort(compareVersions);
}
