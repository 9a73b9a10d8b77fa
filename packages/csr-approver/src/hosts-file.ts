import { isIP } from "node:net";
import { parse } from "yaml";
import type { HostAddress, HostFacts } from "./facts.ts";

const fields = ["addresses", "dnsNames", "providerIDs"];

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function textsOf(value: unknown, where: string): string[] {
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value;
  throw new Error(`${where} must be a list of texts`);
}

function addressOf(written: string, where: string): HostAddress {
  const [address = "", length, ...more] = written.split("/");
  const bits = isIP(address) === 4 ? 32 : 128;
  const fits = length === undefined || (/^[1-9]\d*$/.test(length) && Number(length) <= bits);
  if (!isIP(address) || !fits || more.length > 0)
    throw new Error(`${where}: ${JSON.stringify(written)} is not an IP address or a network`);
  return length === undefined ? { address } : { address, prefix: written };
}

function hostOf(name: string, entry: unknown): HostFacts {
  if (!isMap(entry)) throw new Error(`${name} must be a map with ${fields.join(", ")}`);
  const unknown = Object.keys(entry).find((field) => !fields.includes(field));
  if (unknown !== undefined) throw new Error(`${name}.${unknown} is no field; there are ${fields.join(", ")}`);
  const where = `${name}.addresses`;
  return {
    name,
    addresses: textsOf(entry.addresses, where).map((written) => addressOf(written, where)),
    dnsNames: textsOf(entry.dnsNames ?? [], `${name}.dnsNames`),
    providerIDs: entry.providerIDs === undefined ? "any" : textsOf(entry.providerIDs, `${name}.providerIDs`),
  };
}

/** Reads YAML or JSON that maps each Node's name to its facts. It throws at the first fault. */
export function parseHosts(text: string): Map<string, HostFacts> {
  // Every value is text, so that a Node named 007 keeps its zeros.
  const hosts: unknown = parse(text, { schema: "failsafe", logLevel: "error" });
  if (!isMap(hosts)) throw new Error("it must map each Node's name to its addresses");
  return new Map(Object.entries(hosts).map(([name, entry]) => [name, hostOf(name, entry)]));
}
