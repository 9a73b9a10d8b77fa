import { addressOf, takeAddress, type Wish } from "./addresses.ts";
import type { Cloud } from "./cloud.ts";
import { checkApart, checkUserData, groupWithRoom, imageError, resourceOf, startServer } from "./create.ts";
import type { Action, Machine } from "./project.ts";
import { invalid, refuse } from "./refusal.ts";
import type { Resource } from "./resources.ts";

export interface ActionRequest extends Wish {
  readonly image?: string;
  readonly user_data?: string;
  readonly server_type?: string;
  readonly network?: number;
  readonly dns_ptr?: string;
  readonly placement_group?: number;
}

type Command = (cloud: Cloud, machine: Machine, request: ActionRequest) => Action;

function requireOff({ status }: Machine): void {
  if (status !== "off") refuse(422, "server_not_stopped", "server must be stopped for this action");
}

export function requireUnprotected(machine: Machine): void {
  if (machine.protected) refuse(423, "protected", "server is protected");
}

/** An action that changes a setting and leaves the disk and the power alone. */
export function edit(cloud: Cloud, machine: Machine, command: string, succeed: () => void, fail?: () => void): Action {
  cloud.record("edit", machine);
  return cloud.start(machine, { command, seconds: 3, succeed, fail });
}

const poweron: Command = (cloud, machine) => {
  cloud.record("power", machine);
  return startServer(cloud, machine);
};

const poweroff: Command = (cloud, machine) => {
  cloud.record("power", machine);
  const succeed = (): void => {
    machine.status = "off";
  };
  return cloud.start(machine, { command: "stop_server", seconds: 5, status: "stopping", succeed });
};

/** The action is done once the signal is sent. The system takes longer, if it listens at all. */
const shutdown: Command = (cloud, machine) => {
  cloud.record("power", machine);
  const stopsAt = cloud.after(10);
  const succeed = (): void =>
    cloud.agenda.add(stopsAt, () => {
      if (machine.status === "running" && !machine.ignoresShutdown) machine.status = "off";
    });
  return cloud.start(machine, { command: "shutdown_server", seconds: 1, succeed });
};

function restart(command: string): Command {
  return (cloud, machine) => {
    cloud.record("reset", machine);
    return cloud.start(machine, { command, seconds: 1, succeed: () => {} });
  };
}

const rebuild: Command = (cloud, machine, request) => {
  requireUnprotected(machine);
  checkUserData(request.user_data);
  const image = cloud.imageFor(machine.project, machine.type, machine.diskGB, request.image);
  const userData = request.user_data ?? machine.userData;
  cloud.record("install", machine);
  machine.disks = "partial";
  return cloud.start(machine, {
    command: "rebuild_server",
    seconds: 20,
    status: "rebuilding",
    error: imageError(image) ?? cloud.doomed.get("install")?.shift(),
    succeed: () => Object.assign(machine, { image, userData, disks: "system" }),
    fail: () => Object.assign(machine, { status: "off" }),
  });
};

const changeType: Command = (cloud, machine, request) => {
  requireOff(machine);
  const type = cloud.typeFor(request.server_type);
  if (type.architecture !== machine.type.architecture || type.disk < machine.diskGB) {
    refuse(422, "invalid_server_type", "server type does not fit the server");
  }
  cloud.requireStock(type, machine.location);
  cloud.record("edit", machine);
  const succeed = (): unknown => Object.assign(machine, { type, status: "running" });
  return cloud.start(machine, { command: "change_server_type", seconds: 40, status: "migrating", succeed });
};

const attachToNetwork: Command = (cloud, machine, request) => {
  const network = resourceOf(machine.project, "networks", request.network);
  if (machine.networks.has(network))
    refuse(422, "server_already_attached", "server is already attached to the network");
  checkApart(network, machine.networks.keys());
  const ip = takeAddress(network, machine.location.network_zone, request);
  const succeed = (): unknown => machine.project.resources.has(network.id) && machine.networks.set(network, ip);
  return edit(cloud, machine, "attach_to_network", succeed, () => network.taken.delete(ip));
};

const detachFromNetwork: Command = (cloud, machine, request) => {
  const network = resourceOf(machine.project, "networks", request.network);
  if (!machine.networks.has(network)) refuse(422, "server_not_attached_to_network", "server is not attached");
  return edit(cloud, machine, "detach_from_network", () => cloud.leave(machine, network));
};

const addToPlacementGroup: Command = (cloud, machine, request) => {
  requireOff(machine);
  const placementGroup = groupWithRoom(machine.project, request.placement_group);
  if (machine.placementGroup) refuse(422, "already_in_placement_group", "server is already in a placement group");
  return edit(cloud, machine, "add_to_placement_group", () => cloud.place(machine, placementGroup));
};

const removeFromPlacementGroup: Command = (cloud, machine) =>
  edit(cloud, machine, "remove_from_placement_group", () => cloud.place(machine, undefined));

const enableBackup: Command = (cloud, machine) =>
  edit(cloud, machine, "enable_backup", () => Object.assign(machine, { backups: true }));

const changeDnsPtr: Command = (cloud, machine, { ip = "", dns_ptr: name = "" }) => {
  const owns = (held: Resource): boolean =>
    held.family === "ipv4" ? ip === addressOf(held) : ip.startsWith(addressOf(held).replace(/:\/64$/, ""));
  const held = Object.values(machine.primaryIps).find(owns) ?? invalid("ip", "the address is not the server's");
  return edit(cloud, machine, "change_dns_ptr", () => {
    held.pointers = { ...held.pointers, [ip]: name };
  });
};

export const serverCommands = new Map<string, Command>([
  ["poweron", poweron],
  ["poweroff", poweroff],
  ["shutdown", shutdown],
  ["reboot", restart("reboot_server")],
  ["reset", restart("reset_server")],
  ["rebuild", rebuild],
  ["enable_backup", enableBackup],
  ["change_dns_ptr", changeDnsPtr],
  ["change_type", changeType],
  ["attach_to_network", attachToNetwork],
  ["detach_from_network", detachFromNetwork],
  ["add_to_placement_group", addToPlacementGroup],
  ["remove_from_placement_group", removeFromPlacementGroup],
]);

export function attachVolume(cloud: Cloud, machine: Machine, volume: Resource): Action {
  return edit(cloud, machine, "attach_volume", () => {
    volume.holder = machine.id;
    machine.volumes.add(volume);
  });
}

export function detachVolume(cloud: Cloud, machine: Machine, volume: Resource): Action {
  return edit(cloud, machine, "detach_volume", () => {
    volume.holder = undefined;
    machine.volumes.delete(volume);
  });
}

/** It takes the address from whichever server has it. */
export function assignFloatingIp(cloud: Cloud, machine: Machine, ip: Resource): Action {
  return edit(cloud, machine, "assign_floating_ip", () => {
    ip.holder = machine.id;
  });
}
