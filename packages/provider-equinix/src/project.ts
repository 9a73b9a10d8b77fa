import type { Allowance, Connection, Listing, Reading } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import {
  type Call,
  createHttp,
  endpointOf,
  fieldOf,
  type Http,
  type ItemReader,
  itemsOf,
  path,
  type Reply,
  readNumberedPages,
  requiredLine,
  sortOut,
  UnreadableReply,
} from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Device, type EquinixDetails, listedDevice, toDevice } from "./devices.ts";
import { classify, codes, listDevices } from "./errors.ts";
import { uuidPattern } from "./schema.ts";

type Devices = Listing<EquinixDetails>;

const Meta = Type.Object({
  current_page: Type.Integer(),
  last_page: Type.Integer(),
  total: Type.Optional(Type.Integer()),
});

const standardEndpoint = "https://api.equinix.com/metal/v1";
const largestPage = 100;
const expanded = { include: "plan,metro,operating_system" };

/** The length of the window is not documented. An hour is the cautious reading. */
function allowance({ headers }: Reply): Allowance | undefined {
  const perHour = Number(headers["x-ratelimit-limit"]);
  const remaining = Number(headers["x-ratelimit-remaining"]);
  return perHour > 0 && remaining >= 0 ? { perHour, remaining } : undefined;
}

/** One project's devices, as one key sees them. */
export class Project {
  readonly id: string;
  readonly http: Http;
  #listing: Promise<unknown> = Promise.resolve();
  #nextListing: Promise<Result<Devices>> | undefined;

  private constructor(id: string, http: Http) {
    this.id = id;
    this.http = http;
  }

  static open(connection: Connection): Result<Project> {
    const token = requiredLine(connection.secret, "token");
    if (!token.ok) return token;
    const projectId = requiredLine(connection.secret, "projectId");
    if (!projectId.ok) return projectId;
    const id = projectId.value.trim().toLowerCase();
    if (!new RegExp(`^${uuidPattern}$`).test(id)) {
      return fail(fault("Credentials", "read secret", 'the key "projectId" is not a UUID'));
    }
    const endpoint = endpointOf(connection.secret, standardEndpoint);
    if (!endpoint.ok) return endpoint;
    const headers = { "x-auth-token": token.value };
    const options = { baseUrl: endpoint.value, headers, sensitive: [token.value], classify, allowance };
    return ok(new Project(id, createHttp(connection, options)));
  }

  /** A call whose reply is a device. */
  device(call: Call): Promise<Result<Device>> {
    return this.http.send({ ...call, query: expanded }, ({ json }) => toDevice(json));
  }

  /** Every page of the list that replies hold under `key`. */
  listAll<Item extends { readonly id: string }>(
    call: Pick<Call, "operation" | "path" | "query">,
    key: string,
    read: ItemReader<Item>,
  ): Promise<Result<Item[]>> {
    return readNumberedPages({
      operation: call.operation,
      readPage: (page) =>
        this.http.send(
          { ...call, method: "GET", query: { ...call.query, page, per_page: largestPage } },
          ({ json }) => {
            const items = itemsOf(json, key, read);
            const { current_page, last_page: last, total } = fieldOf(json, "meta", Meta);
            if (current_page !== page) throw new UnreadableReply(`meta.current_page is not ${page}`);
            return { items, last, total };
          },
        ),
    });
  }

  async list(): Promise<Result<Devices>> {
    const call = { operation: listDevices, path: path`/projects/${this.id}/devices`, query: expanded };
    const entries = await this.listAll(call, "devices", listedDevice);
    if (!entries.ok) return entries;
    const [devices, strangers] = sortOut(entries.value);
    return ok({ servers: devices.filter(({ status }) => status !== "deleted"), ...strangers, accountId: this.id });
  }

  async read(id: string): Promise<Result<Reading<EquinixDetails>>> {
    const operation = "read device";
    const read = await this.device({ operation, method: "GET", path: path`/devices/${id}` });
    if (!read.ok && read.fault.code === codes.forbidden) return this.askProjectAbout(id);
    if (!read.ok) return read.fault.code === codes.notFound ? ok({ kind: "gone" }) : read;
    const { status, details } = read.value;
    // A user's key reads devices of all the user's projects.
    if ((details.projectId ?? this.id) !== this.id) {
      return fail(fault("Conflict", operation, `device ${id} is in another project, ${details.projectId}`));
    }
    return ok(status === "deleted" ? { kind: "gone" } : { kind: "present", server: read.value });
  }

  /**
   * The second question after a 403 by id, which is the answer both for a device that Equinix has withdrawn and to a
   * key that has lost access. If the same key lists the project, the listing tells; if not, its fault does.
   */
  async askProjectAbout(id: string): Promise<Result<Reading<EquinixDetails>>> {
    const devices = await this.#laterListing();
    if (!devices.ok) return devices;
    const server = devices.value.servers.find((device) => device.id === id);
    if (server) return ok({ kind: "present", server });
    const unreadable = devices.value.unreadable?.find((device) => device.id === id);
    if (unreadable) return fail(fault("Transient", listDevices, `device ${id} cannot be read: ${unreadable.problem}`));
    const why = "the device has left the project, as it does when its provisioning fails";
    return ok({ kind: "gone", fault: { ...fault("OperationFailed", "provision device", why), status: 403 } });
  }

  /** A listing that begins after this call. All who ask before it begins share it. */
  #laterListing(): Promise<Result<Devices>> {
    this.#nextListing ??= this.#listing.then(() => {
      this.#nextListing = undefined;
      return this.list();
    });
    this.#listing = this.#nextListing.then(() => undefined);
    return this.#nextListing;
  }
}
