import { createHash } from "node:crypto";
import { type HttpResponse, hour } from "@hostwright/core";
import type { RobotMachine } from "./machine.ts";

export interface RobotKey {
  readonly name: string;
  readonly fingerprint: string;
  readonly data: string;
}

export interface RobotAccount {
  readonly machines: Map<string, RobotMachine>;
  readonly keys: Map<string, RobotKey>;
}

interface Request {
  readonly account: RobotAccount;
  /** The path's variable segment. */
  readonly id: string;
  readonly form: URLSearchParams;
  readonly now: number;
}

interface Route {
  /** Routes with one name share an hourly limit. */
  readonly allowance: string;
  readonly perHour: number;
  answer(request: Request): HttpResponse;
}

function reply(body: unknown, status = 200): HttpResponse {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
}

export function refusal(status: number, code: string, message: string, more: object = {}): HttpResponse {
  return reply({ error: { status, code, message, ...more } }, status);
}

function invalid(field: string): HttpResponse {
  return refusal(400, "INVALID_INPUT", "invalid input", { missing: null, invalid: [field] });
}

function onServer(answer: (machine: RobotMachine, request: Request) => HttpResponse): Route["answer"] {
  return (request) => {
    const machine = request.account.machines.get(request.id);
    return machine?.listed ? answer(machine, request) : refusal(404, "SERVER_NOT_FOUND", "Server not found");
  };
}

function addressOf({ ip, number }: RobotMachine): object {
  const groups = [number >> 16, number & 0xffff].map((group) => group.toString(16));
  return { server_ip: ip, server_ipv6_net: `2001:db8:${groups.join(":")}::`, server_number: number };
}

function serverBody(machine: RobotMachine): object {
  const { name, status, cancelled, ip } = machine;
  const contract = { product: "AX42", dc: "FSN1-DC14", traffic: "unlimited", cancelled, paid_until: "2027-06-30" };
  return { server: { ...addressOf(machine), server_name: name, status, ip: [ip], ...contract } };
}

function rescueReply(machine: RobotMachine): HttpResponse {
  const { activation } = machine;
  return reply({
    rescue: {
      ...addressOf(machine),
      os: activation ? "linux" : ["linux", "vkvm"],
      active: activation !== undefined,
      password: activation ? `rescue-root-${machine.number}` : null,
      authorized_key: (activation?.keys ?? []).map((fingerprint) => ({ key: { fingerprint } })),
      host_key: [],
    },
  });
}

function listServers({ account }: Request): HttpResponse {
  const listed = [...account.machines.values()].filter((machine) => machine.listed);
  return listed.length > 0 ? reply(listed.map(serverBody)) : refusal(404, "SERVER_NOT_FOUND", "No server found");
}

function rename(machine: RobotMachine, { form, now }: Request): HttpResponse {
  const name = form.get("server_name");
  if (name === null) return invalid("server_name");
  machine.log("edit", now);
  machine.name = name;
  return reply(serverBody(machine));
}

function readKey({ account, id }: Request): HttpResponse {
  const key = account.keys.get(id);
  return key ? reply({ key }) : refusal(404, "NOT_FOUND", "Key not found");
}

function listKeys({ account }: Request): HttpResponse {
  const keys = [...account.keys.values()].map((key) => ({ key }));
  return keys.length > 0 ? reply(keys) : refusal(404, "NOT_FOUND", "No keys found");
}

function deleteKey({ account, id }: Request): HttpResponse {
  const deleted = account.keys.delete(decodeURIComponent(id));
  return deleted ? { ...reply({}), body: "" } : refusal(404, "NOT_FOUND", "Key not found");
}

function uploadKey({ account, form }: Request): HttpResponse {
  const [name, data] = [form.get("name"), form.get("data")];
  const blob = /^(?:ssh|ecdsa)-\S+ (\S+)/.exec(data ?? "")?.[1];
  if (!name || !data || !blob) return invalid(name ? "data" : "name");
  const bytes = [...createHash("md5").update(blob, "base64").digest()];
  const fingerprint = bytes.map((byte) => byte.toString(16).padStart(2, "0")).join(":");
  if (account.keys.has(fingerprint)) return refusal(409, "KEY_ALREADY_EXISTS", "The supplied key already exists");
  const key = { name, fingerprint, data };
  account.keys.set(fingerprint, key);
  return reply({ key }, 201);
}

function activateRescue(machine: RobotMachine, { account, form, now }: Request): HttpResponse {
  const keys = [...form.getAll("authorized_key[]"), ...form.getAll("authorized_key")];
  if (form.get("os") !== "linux") return invalid("os");
  if (keys.some((key) => !account.keys.has(key))) return invalid("authorized_key");
  if (now < (machine.activation?.until ?? 0))
    return refusal(409, "BOOT_ALREADY_ENABLED", "A boot option is already active");
  machine.activation = { keys, until: now + hour };
  return rescueReply(machine);
}

function deactivateRescue(machine: RobotMachine): HttpResponse {
  machine.activation = undefined;
  return rescueReply(machine);
}

function resetOptions(machine: RobotMachine): HttpResponse {
  const power = machine.powered ? "running" : "shut off";
  const status = machine.resets.includes("power") ? power : "not supported";
  return reply({ reset: { ...addressOf(machine), type: machine.resets, operating_status: status } });
}

function reset(machine: RobotMachine, { form, now }: Request): HttpResponse {
  const type = form.get("type") ?? "";
  if (!machine.resets.includes(type)) return invalid("type");
  if (type === "man") throw new Error("a technician was called out");
  if (type === "sw" || type === "hw") {
    machine.reboot(type, now);
  } else {
    machine.log("power", now);
    machine.setPower(type === "power" && !machine.powered, now);
  }
  return reply({ reset: { ...addressOf(machine), type } });
}

/** By method and path, with `*` for the variable segment. */
export const routes: ReadonlyMap<string, Route> = new Map([
  ["GET /server", { allowance: "server", perHour: 200, answer: listServers }],
  ["GET /server/*", { allowance: "server", perHour: 200, answer: onServer((machine) => reply(serverBody(machine))) }],
  ["POST /server/*", { allowance: "rename", perHour: 200, answer: onServer(rename) }],
  ["GET /key/*", { allowance: "key", perHour: 500, answer: readKey }],
  ["GET /key", { allowance: "key", perHour: 500, answer: listKeys }],
  ["DELETE /key/*", { allowance: "key-delete", perHour: 200, answer: deleteKey }],
  ["POST /key", { allowance: "key-upload", perHour: 200, answer: uploadKey }],
  ["POST /boot/*/rescue", { allowance: "rescue-on", perHour: 500, answer: onServer(activateRescue) }],
  ["DELETE /boot/*/rescue", { allowance: "rescue-off", perHour: 500, answer: onServer(deactivateRescue) }],
  ["GET /reset/*", { allowance: "reset-options", perHour: 500, answer: onServer(resetOptions) }],
  ["POST /reset/*", { allowance: "reset", perHour: 50, answer: onServer(reset) }],
]);
