import type { Allowance, Connection, Reading } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import {
  type Call,
  createHttp,
  endpointOf,
  type Http,
  path,
  type Reply,
  readAllPages,
  requiredLine,
} from "@hostwright/provider-kit";
import { type Device, type DeviceBody, type EquinixDetails, toDevice } from "./devices.ts";
import { classify, codes, listDevices } from "./errors.ts";
import { uuidPattern } from "./schema.ts";

interface PageBody {
  readonly devices: readonly DeviceBody[];
  readonly meta: { readonly current_page: number; readonly last_page: number; readonly total?: number };
}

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
  #nextListing: Promise<Result<Device[]>> | undefined;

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
    return this.http.send({ ...call, query: expanded }, ({ json }) => toDevice(json as DeviceBody));
  }

  async list(): Promise<Result<Device[]>> {
    const devices = await readAllPages<Device, number>(listDevices, (page = 1) => {
      const query = { ...expanded, page, per_page: largestPage };
      return this.http.send(
        { operation: listDevices, method: "GET", path: path`/projects/${this.id}/devices`, query },
        ({ json }) => {
          const { devices, meta } = json as PageBody;
          if (meta.current_page !== page || !Number.isInteger(meta.last_page)) return undefined;
          return {
            items: devices.map(toDevice),
            next: page < meta.last_page ? page + 1 : undefined,
            total: meta.total,
          };
        },
      );
    });
    return devices.ok ? ok(devices.value.filter(({ status }) => status !== "deleted")) : devices;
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
    const server = devices.value.find((device) => device.id === id);
    if (server) return ok({ kind: "present", server });
    const why = "the device has left the project, as it does when its provisioning fails";
    return ok({ kind: "gone", fault: { ...fault("OperationFailed", "provision device", why), status: 403 } });
  }

  /** A listing that begins after this call. All who ask before it begins share it. */
  #laterListing(): Promise<Result<Device[]>> {
    this.#nextListing ??= this.#listing.then(() => {
      this.#nextListing = undefined;
      return this.list();
    });
    this.#listing = this.#nextListing.then(() => undefined);
    return this.#nextListing;
  }
}
