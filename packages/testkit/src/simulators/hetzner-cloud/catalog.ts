const epoch = "2026-01-01T00:00:00Z";

export const locations = (
  [
    ["fsn1", "Falkenstein", "DE", 50.48, 12.37],
    ["nbg1", "Nuremberg", "DE", 49.45, 11.08],
    ["hel1", "Helsinki", "FI", 60.17, 24.94],
    ["ash", "Ashburn", "US", 39.05, -77.49],
  ] as const
).map(([name, city, country, latitude, longitude], index) => ({
  id: index + 1,
  name: name as string,
  description: `${city} DC Park 1`,
  city,
  country,
  latitude,
  longitude,
  network_zone: country === "US" ? "us-east" : "eu-central",
}));

export const serverTypes = (
  [
    ["cx23", "x86", 2, 4, 40],
    ["cx33", "x86", 4, 8, 80],
    ["cx43", "x86", 8, 16, 160],
    ["cpx22", "x86", 2, 4, 80],
    ["cax11", "arm", 2, 4, 40],
    ["cpx11", "x86", 2, 2, 40],
  ] as const
).map(([name, architecture, cores, memory, disk], index) => ({
  id: 101 + index,
  name: name as string,
  description: name.toUpperCase(),
  architecture,
  cores,
  memory,
  disk: disk as number,
  cpu_type: "shared",
  storage_type: "local",
  deprecated: false,
  prices: [],
}));

export const balancerTypes = (
  [
    ["lb11", 5, 25, 10_000, 10],
    ["lb21", 15, 75, 20_000, 25],
    ["lb31", 30, 150, 40_000, 50],
  ] as const
).map(([name, services, targets, connections, certificates], index) => ({
  id: index + 1,
  name: name as string,
  description: name.toUpperCase(),
  max_services: services as number,
  max_targets: targets as number,
  max_connections: connections,
  max_assigned_certificates: certificates,
  deprecated: null,
  deprecation: null,
  prices: [],
}));

/** Only the older types are offered in America. */
export function locationsOf({ name }: ServerType): Location[] {
  return locations.filter(({ country }) => country !== "US" || name === "cpx11");
}

/** It can be chosen, and every install of it fails. */
export const brokenImage = "broken";

export const images = ["ubuntu-24.04", "ubuntu-22.04", "debian-12", "debian-13", brokenImage].flatMap((name, index) =>
  ["x86", "arm"].map((architecture, offset) => ({
    id: 201 + 2 * index + offset,
    name: name as string | null,
    description: name,
    architecture,
    type: "system",
    status: "available",
    os_flavor: /^(ubuntu|debian)/.exec(name)?.[0] ?? "unknown",
    os_version: name.split("-")[1] ?? null,
    disk_size: 5,
    image_size: null,
    bound_to: null as number | null,
    created: epoch,
    created_from: null,
    deleted: null,
    deprecated: null,
    labels: {},
    protection: { delete: false },
  })),
);

export type Location = (typeof locations)[number];
export type ServerType = (typeof serverTypes)[number];
export type BalancerType = (typeof balancerTypes)[number];
export type Image = (typeof images)[number];

export function named<Item extends { id: number; name: string | null }>(
  items: Item[],
  wanted: unknown,
): Item | undefined {
  return items.find(({ id, name }) => name === wanted || String(id) === String(wanted));
}
