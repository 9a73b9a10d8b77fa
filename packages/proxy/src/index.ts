import { BlockList, isIP } from "node:net";

type Variables = Readonly<Record<string, string | undefined>>;

const loopback = ["localhost", "127.0.0.0/8", "::1"];
const schemes = ["http:", "https:", "socks5:"];

function variable(env: Variables, name: string): string {
  return (env[name] || env[name.toLowerCase()] || "").trim();
}

function isInRange(host: string, range: string): boolean {
  const [address = "", length] = range.split("/");
  const [family, bits] = isIP(address) === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  const prefix = length === undefined ? bits : Number.parseInt(length, 10);
  if (isIP(host) !== isIP(address) || !(prefix >= 0 && prefix <= bits)) return false;
  const list = new BlockList();
  list.addSubnet(address, prefix, family);
  return list.check(host, family);
}

/** An entry is a range, or an address or a name with an optional port. A name covers its subdomains. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === "*") return true;
  const [, written = entry, onlyPort = port] =
    /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(host)) return isInRange(host, written);
  const name = written.replace(/^\*\./, ".");
  return name.startsWith(".") ? host.endsWith(name) : host === name || host.endsWith(`.${name}`);
}

/** An @ after the host belongs to a password with an unescaped / or #, part of which has been taken for the host. */
function isEscaped({ username, password, pathname, search, hash }: URL): boolean {
  return !(pathname + search + hash).includes("@") && !/%(?![\da-f]{2})/i.test(`${username}:${password}`);
}

/** The proxy for this URL, which may hold a password. It throws if the variable is not a proxy's URL. */
export function proxyFor(target: string, env: Variables = process.env): URL | undefined {
  const { protocol, hostname, port } = new URL(target);
  const [name, usualPort] = protocol === "https:" ? ["HTTPS_PROXY", "443"] : ["HTTP_PROXY", "80"];
  const written = variable(env, name);
  if (!written) return undefined;
  const direct = [
    ...loopback,
    ...(variable(env, "NO_PROXY")
      .toLowerCase()
      .match(/[^,\s]+/g) ?? []),
  ];
  if (direct.some((entry) => covers(entry, hostname.replace(/^\[|\]$/g, ""), port || usualPort))) return undefined;
  const proxy = URL.parse(written.includes("://") ? written : `http://${written}`);
  if (proxy && schemes.includes(proxy.protocol) && isEscaped(proxy)) return proxy;
  throw new Error(
    `${name} is not an http, https or socks5 URL; special characters in its password need percent-encoding`,
  );
}

/** The reason for a failed request, with the proxy that it went through and without that proxy's login. */
export function through(proxy: URL | undefined, reason: string): string {
  return proxy ? `${reason} (through the proxy ${proxy.host})` : reason;
}
