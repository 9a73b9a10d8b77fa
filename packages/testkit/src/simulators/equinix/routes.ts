import { basePath, deviceBody } from "./bodies.ts";
import { addDevice, type CreateRequest, checkSystem, provision } from "./create.ts";
import { type Device, type Metal, metros, type Project, plans, refuse, type Settings, systems } from "./metal.ts";

export interface Visit {
  readonly metal: Metal;
  /** The one that the key is for. */
  readonly project: Project;
  readonly query: URLSearchParams;
  readonly largestPage: number;
  /** The id in the path. */
  readonly id: string;
  readonly body: object;
}

export type Answer = readonly [status: number, body?: object];
type Route = (visit: Visit) => Answer;

const standardPage = 10;
/** For this long after a request is accepted, the device reads as it did before. */
const lagSeconds = 5;
const editable = [
  "hostname",
  "tags",
  "locked",
  "always_pxe",
  "billing_cycle",
  "description",
  "userdata",
  "ipxe_script_url",
];

export function forbid(what: string): never {
  refuse(403, `You are not authorized to view this ${what}`);
}

function projectOf({ project, id }: Visit): Project {
  return id === project.id ? project : forbid("project");
}

function deviceOf({ metal, project, id }: Visit): Device {
  const device = project.devices.get(id);
  if (device) return device;
  const hidden = metal.withdrawn.has(id) || Object.values(metal.projects).some(({ devices }) => devices.has(id));
  return hidden ? forbid("device") : refuse(404, "Not found");
}

function requireRest({ state, starting }: Device, verb: string): void {
  if (starting || !["active", "inactive", "failed"].includes(state)) {
    refuse(422, `Cannot ${verb} a device while it is ${starting ?? (state === "queued" ? "provisioning" : state)}`);
  }
}

function requireUnlocked({ settings }: Device, verb: string): void {
  if (settings.locked) refuse(422, `Cannot ${verb} a locked device`);
}

function begin(metal: Metal, device: Device, state: string): void {
  device.starting = state;
  metal.later(lagSeconds, () => Object.assign(device, { state, starting: undefined }));
}

function pageOf<Item>(visit: Visit, all: readonly Item[], path: string): { items: Item[]; meta: object } {
  const size = Math.min(Number(visit.query.get("per_page") ?? standardPage), visit.largestPage);
  const page = Number(visit.query.get("page") ?? 1);
  const last = Math.max(1, Math.ceil(all.length / size));
  const link = (to: number): object => ({ href: `${basePath}${path}?page=${to}` });
  const links = { first: link(1), last: link(last), self: link(page), ...(page < last && { next: link(page + 1) }) };
  const meta = { ...links, total: all.length, current_page: page, last_page: last };
  return { items: all.slice((page - 1) * size, page * size), meta };
}

const listDevices: Route = (visit) => {
  const project = projectOf(visit);
  project.listing ??= [...project.devices.values()].filter(({ listed }) => listed);
  const { items, meta } = pageOf(visit, project.listing, `/projects/${project.id}/devices`);
  return [200, { devices: items.map((device) => deviceBody(visit.metal, device)), meta }];
};

const createDevice: Route = (visit) => {
  const device = addDevice(visit.metal, projectOf(visit), visit.body as CreateRequest);
  provision(visit.metal, device);
  return [201, deviceBody(visit.metal, device)];
};

const updateDevice: Route = (visit) => {
  const device = deviceOf(visit);
  visit.metal.record("edit", device);
  const fields: Partial<Settings> = Object.fromEntries(
    Object.entries(visit.body).filter(([key]) => editable.includes(key)),
  );
  Object.assign(device.settings, fields);
  return [200, deviceBody(visit.metal, device)];
};

const deleteDevice: Route = (visit) => {
  const { metal } = visit;
  const device = deviceOf(visit);
  if (device.state === "deleted") refuse(404, "Not found");
  requireUnlocked(device, "delete");
  requireRest(device, "delete");
  metal.record("delete", device);
  begin(metal, device, "deprovisioning");
  metal.later(45, () => Object.assign(device, { state: "deleted" }));
  metal.later(75, (at) => metal.remove(device, at));
  return [204];
};

function power(metal: Metal, device: Device, on: boolean): void {
  if (device.state !== (on ? "inactive" : "active")) refuse(422, `Device is not powered ${on ? "off" : "on"}`);
  metal.record("power", device);
  begin(metal, device, on ? "powering_on" : "powering_off");
  metal.later(30, () => Object.assign(device, { state: on ? "active" : "inactive" }));
}

function reinstall(metal: Metal, device: Device, system: string): void {
  requireUnlocked(device, "reinstall");
  checkSystem(system, device.settings);
  metal.record("install", device);
  begin(metal, device, "reinstalling");
  metal.install(device, system, 480, () => Object.assign(device, { state: "failed" }));
}

const act: Route = (visit) => {
  const { metal } = visit;
  const device = deviceOf(visit);
  const { type, operating_system: system = device.system } = visit.body as { type: string; operating_system?: string };
  requireRest(device, type);
  if (type === "power_on" || type === "power_off") power(metal, device, type === "power_on");
  else if (type === "reinstall") reinstall(metal, device, system);
  else if (type === "reboot") metal.record("reset", device);
  else refuse(422, `${type} is not a valid action`);
  return [202];
};

const listCapacity: Route = ({ metal, id }) => {
  if (id !== "metros") refuse(404, "Not found");
  const level = (plan: string, metro: string): object => ({
    level: metal.soldOut.has(`${plan} in ${metro}`) ? "unavailable" : "normal",
  });
  const levels = (metro: string): object => Object.fromEntries(plans.map((plan) => [plan, level(plan, metro)]));
  return [200, { capacity: Object.fromEntries(metros.map((metro) => [metro, levels(metro)])) }];
};

/** `count` is the number of sockets. */
const listPlans: Route = () => {
  const specs = (slug: string): object => ({
    cpus: [{ count: 1, type: "Intel(R) Xeon(R) E-2278G CPU @ 3.40GHz" }],
    memory: { total: slug === "c3.small.x86" ? "32GB" : "64GB" },
    drives: [
      { count: 2, size: "480GB", type: "SSD" },
      ...(slug.includes("large") ? [{ count: 2, size: "3.8TB" }] : []),
    ],
  });
  return [200, { plans: plans.map((slug) => ({ slug, name: slug, specs: specs(slug) })) }];
};

const listSystems: Route = () => [
  200,
  { operating_systems: systems.map((slug) => ({ slug, provisionable_on: plans })) },
];

const listReservations: Route = (visit) => {
  const reservations = projectOf(visit)
    .reservations.filter(({ provisionable }) => provisionable || visit.query.get("provisionable") !== "only")
    .map(({ id, provisionable, plan }) => ({ id, provisionable, plan: { slug: plan } }));
  const { items, meta } = pageOf(visit, reservations, `/projects/${projectOf(visit).id}/hardware-reservations`);
  return [200, { hardware_reservations: items, meta }];
};

export const routes = new Map<string, Route>([
  ["GET /plans", listPlans],
  ["GET /operating-systems", listSystems],
  ["GET /projects/{id}/hardware-reservations", listReservations],
  ["GET /capacity/{id}", listCapacity],
  ["GET /projects/{id}/devices", listDevices],
  ["POST /projects/{id}/devices", createDevice],
  ["GET /projects/{id}/ssh-keys", (visit) => [200, { ssh_keys: projectOf(visit).sshKeys }]],
  ["GET /devices/{id}", (visit) => [200, deviceBody(visit.metal, deviceOf(visit))]],
  ["PUT /devices/{id}", updateDevice],
  ["DELETE /devices/{id}", deleteDevice],
  ["POST /devices/{id}/actions", act],
]);
