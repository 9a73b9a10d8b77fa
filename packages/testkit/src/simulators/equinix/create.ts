import {
  type Device,
  type Metal,
  metros,
  type Project,
  plans,
  type Reservation,
  refuse,
  type Settings,
  systems,
} from "./metal.ts";

export interface CreateRequest extends Partial<Settings> {
  readonly plan: string;
  readonly metro: string;
  readonly operating_system: string;
  readonly hardware_reservation_id?: string;
  readonly ip_addresses?: Device["addresses"];
  readonly project_ssh_keys?: readonly string[];
  readonly user_ssh_keys?: readonly string[];
  readonly no_ssh_keys?: boolean;
}

const standardAddresses = [
  { address_family: 4, public: true },
  { address_family: 6, public: true },
  { address_family: 4, public: false },
];

export function checkSystem(system: string, { ipxe_script_url, userdata }: Partial<Settings>): void {
  if (!systems.includes(system)) refuse(422, `${system} is not a valid operating system`);
  if (system === "custom_ipxe" && !ipxe_script_url && !userdata?.startsWith("#!ipxe")) {
    refuse(422, "An iPXE script or its URL is required for custom_ipxe");
  }
}

function reservationFor({ reservations }: Project, request: CreateRequest): Reservation | undefined {
  const { hardware_reservation_id: wanted, plan, metro } = request;
  if (wanted === undefined) return undefined;
  if (wanted === "next-available") {
    const free = reservations.find((it) => it.provisionable && it.plan === plan && [it.metro, "any"].includes(metro));
    return free ?? refuse(422, `There are no available hardware reservations for ${plan} in ${metro}`);
  }
  const reservation = reservations.find(({ id }) => id === wanted) ?? refuse(404, "Not found");
  return reservation.provisionable ? reservation : refuse(422, `Server ${wanted} is not provisionable`);
}

function stockedMetro({ soldOut }: Metal, { plan, metro }: CreateRequest): string {
  const stocked = (metro === "any" ? metros : [metro]).find((code) => !soldOut.has(`${plan} in ${code}`));
  return stocked ?? refuse(503, `Oh snap, we have no available servers of type ${plan} in ${metro}`);
}

/** With no key named, every key is installed. */
function keysFor({ sshKeys }: Project, request: CreateRequest): readonly string[] {
  const all = sshKeys.map(({ id }) => id);
  const { project_ssh_keys: named = [], user_ssh_keys: users = [] } = request;
  if (named.some((id) => !all.includes(id))) refuse(422, "SSH key not found");
  if (named.length + users.length > 0) return [...named, ...users];
  return request.no_ssh_keys ? [] : all;
}

export function addDevice(metal: Metal, project: Project, request: CreateRequest): Device {
  const { hostname = "device", tags = [], locked = false, always_pxe = false, billing_cycle = "hourly" } = request;
  const { description, userdata, ipxe_script_url, ip_addresses: addresses = standardAddresses } = request;
  if (!plans.includes(request.plan)) refuse(422, `${request.plan} is not a valid plan`);
  if (![...metros, "any"].includes(request.metro)) refuse(422, `${request.metro} is not a valid metro`);
  if (!addresses.some((it) => it.address_family === 4 && !it.public)) refuse(422, "A private IPv4 address is required");
  checkSystem(request.operating_system, request);
  const reservation = reservationFor(project, request);
  const device: Device = {
    id: metal.newId(),
    serial: metal.serial,
    project,
    createdAt: metal.clock.now(),
    plan: request.plan,
    metro: reservation?.metro ?? stockedMetro(metal, request),
    reservation,
    sshKeyIds: keysFor(project, request),
    addresses,
    settings: { hostname, tags, locked, always_pxe, billing_cycle, description, userdata, ipxe_script_url },
    system: request.operating_system,
    state: "queued",
    listed: true,
    disks: "partial",
  };
  if (reservation) reservation.provisionable = false;
  project.devices.set(device.id, device);
  project.listing = undefined;
  return device;
}

/** A device that fails leaves the project, unless it is on reserved hardware. */
export function provision(metal: Metal, device: Device): void {
  metal.record("create", device);
  if (metal.listingLagMs > 0) {
    device.listed = false;
    metal.agenda.add(metal.clock.now() + metal.listingLagMs, () => {
      device.listed = true;
      device.project.listing = undefined;
    });
  }
  metal.later(15, () => Object.assign(device, { state: "provisioning" }));
  metal.install(device, device.system, 300, () => {
    if (device.reservation) device.state = "failed";
    else metal.withdraw(device);
  });
}
