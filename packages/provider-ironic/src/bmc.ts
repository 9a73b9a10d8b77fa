import type { Secret } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { optionalLine, requiredLine } from "@hostwright/provider-kit";
import type { IronicSpec } from "./schema.ts";

/** A value of undefined removes what an earlier address set. */
type Entries = Record<string, unknown>;

export interface DriverInfo {
  readonly entries: Entries;
  readonly sensitive: readonly string[];
  /** The keys beyond the login, which go from the node when they go from the Host or the secret. */
  readonly settings: readonly string[];
}

interface Login {
  readonly url: URL;
  readonly username: string;
  readonly password: string;
}

const settingPrefix = "driverInfo.";

function entriesFor(prefix: string, address: string, { username, password }: Login): Entries {
  return { [`${prefix}_address`]: address, [`${prefix}_username`]: username, [`${prefix}_password`]: password };
}

function byHost(prefix: string, portKey: string, login: Login): Entries {
  const host = login.url.hostname.replace(/^\[|\]$/g, "");
  return { ...entriesFor(prefix, host, login), [portKey]: Number(login.url.port) || undefined };
}

function redfish(login: Login): Entries {
  const { protocol, host, pathname } = login.url;
  const system = /\/Systems\/./i.test(pathname) ? pathname : undefined;
  // Metal3 spells the driver before the scheme, as in redfish+http:// and idrac-virtualmedia+http://.
  const origin = `${/(^|\+)http:$/.test(protocol) ? "http" : "https"}://${host}`;
  return { ...entriesFor("redfish", origin, login), redfish_system_id: system };
}

function loginEntries(driver: string, login: Login): Entries {
  switch (driver) {
    case "ipmi":
    case "intel-ipmi":
      return byHost("ipmi", "ipmi_port", login);
    case "redfish":
      return redfish(login);
    case "idrac":
      return { ...byHost("drac", "drac_port", login), ...redfish(login) };
    case "ilo":
    case "ilo5":
      return byHost("ilo", "client_port", login);
    case "ibmc":
      return entriesFor("ibmc", `https://${login.url.host}`, login);
    default: {
      const prefix = driver.replaceAll("-", "_");
      return byHost(prefix, `${prefix}_port`, login);
    }
  }
}

export function parseAddress(address: string): URL | undefined {
  // A scheme without a default port keeps any port that is written.
  const written = address.includes("://") ? address : `bmc://${address}`;
  const url = URL.canParse(written) ? new URL(written) : undefined;
  return url?.hostname && !url.username && !url.password ? url : undefined;
}

/** The prefix keeps an inventory from passing off another key, such as the password, as an address. */
function addressKeyOf({ bmcSecretRef }: IronicSpec): string {
  return bmcSecretRef?.addressOf === undefined ? "address" : `address.${bmcSecretRef.addressOf}`;
}

/** A rack's secret without the addresses of its other machines. */
export function ownPartOf(spec: IronicSpec, secret: Secret): Secret {
  if (spec.bmcSecretRef?.addressOf === undefined) return secret;
  const own = addressKeyOf(spec);
  return Object.fromEntries(Object.entries(secret).filter(([key]) => key === own || !/^address(\.|$)/.test(key)));
}

/** The node's `driver_info`: the Host's settings, then everything that the BMC's secret says. */
export function driverInfoOf(spec: IronicSpec, secrets: Readonly<Record<string, Secret>>): Result<DriverInfo> {
  const { driver, bmcSecretRef, driverInfo = {} } = spec;
  if (!bmcSecretRef) return ok({ entries: driverInfo, sensitive: [], settings: Object.keys(driverInfo) });
  // Not Credentials: that would pause every host of the account.
  const refuse = (why: string): Result<never> => fail(fault("InvalidSpec", `read secret ${bmcSecretRef.name}`, why));
  const secret = secrets[bmcSecretRef.name];
  if (!secret) return refuse("there is no such secret");
  const addressKey = addressKeyOf(spec);
  const address = requiredLine(secret, addressKey);
  if (!address.ok) return refuse(address.fault.message);
  const username = requiredLine(secret, "username");
  if (!username.ok) return refuse(username.fault.message);
  const password = requiredLine(secret, "password");
  if (!password.ok) return refuse(password.fault.message);
  const url = parseAddress(address.value.trim());
  if (!url)
    return refuse(`the key "${addressKey}" is not a host, host:port or URL without a login (IPv6 goes in brackets)`);

  const login = loginEntries(driver, { url, username: username.value, password: password.value });
  const settings = Object.keys(secret)
    .filter((key) => key.startsWith(settingPrefix))
    .map((key) => [key.slice(settingPrefix.length), optionalLine(secret, key) ?? ""] as const);
  const system = login.redfish_system_id === undefined ? {} : { redfish_system_id: login.redfish_system_id };
  return ok({
    entries: { ...login, ...driverInfo, ...system, ...Object.fromEntries(settings) },
    settings: [...Object.keys({ ...driverInfo, ...system }), ...settings.map(([key]) => key)],
    sensitive: [
      password.value,
      ...settings.flatMap(([key, value]) => (/password|key|community/.test(key) ? [value] : [])),
    ],
  });
}
