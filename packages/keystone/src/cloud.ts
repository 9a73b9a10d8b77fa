import type { Connection } from "@hostwright/core";
import { type FaultClass, fail, fault, ok, type Result } from "@hostwright/errors";
import { type Call, createHttp, type Http, type HttpOptions, type Reply, redact } from "@hostwright/provider-kit";
import { chooseEndpoint, locate } from "./catalog.ts";
import { type CloudConfig, readCloudConfig } from "./clouds-yaml.ts";
import { keystoneMessage, type Login, openLogin, type Token } from "./login.ts";

export interface ServiceOptions extends Pick<HttpOptions, "headers" | "classify"> {
  /** The catalog's type and its aliases, the preferred one first. */
  readonly types: readonly string[];
  /** The class of fault when the catalog lacks the service. Default Credentials. */
  readonly whenMissing?: FaultClass;
}

export interface Scope {
  /** Undefined for a login that has system scope, or none. */
  readonly projectId: string | undefined;
  readonly region: string | undefined;
  /** For a listing. It names the region too, since the same project has other servers in each. */
  readonly accountId: string | undefined;
}

/** Paths start with the API's version, as `/v1/nodes` does. It takes the place of one in the catalog's URL. */
export interface Service extends Http {
  /** Logs in, if there is no token yet. */
  scope(): Promise<Result<Scope>>;
}

export interface Cloud {
  /** All the services of a cloud share its login. Closing one closes the cloud. */
  service(options: ServiceOptions): Service;
  close(): Promise<void>;
}

interface Access {
  readonly token: Token;
  readonly url: string;
  readonly region: string | undefined;
}

async function accessTo(options: ServiceOptions, login: Login, config: CloudConfig): Promise<Result<Access>> {
  const token = await login.token();
  if (!token.ok) return token;
  const choice = chooseEndpoint(token.value.catalog, options.types, config);
  if (choice.kind === "found") return ok({ token: token.value, url: choice.url, region: choice.region });
  const faultClass = options.whenMissing ?? "Credentials";
  // The catalog comes with the token, so only a new login can show that it has been put right.
  if (faultClass === "Credentials") login.discard(token.value);
  return fail(fault(faultClass, "find endpoint", redact(choice.message, [config.credentials.secret])));
}

function withTlsAdvice<T>(result: Result<T>, advice: string): Result<T> {
  if (result.ok || result.fault.status !== undefined || !/certificate/i.test(result.fault.message)) return result;
  return fail({ ...result.fault, message: `${result.fault.message}; ${advice}` });
}

function httpOptions(baseUrl: string, options: ServiceOptions, config: CloudConfig): HttpOptions {
  return {
    baseUrl,
    headers: options.headers,
    tls: config.tls,
    sensitive: [config.credentials.secret],
    requestIdHeader: "x-openstack-request-id",
    classify(call, reply) {
      const message = reply.status === 401 ? keystoneMessage(reply) : undefined;
      return message === undefined ? options.classify(call, reply) : { class: "Credentials", message };
    },
  };
}

/** Makes no request. It fails only on a secret that cannot be used. */
export function openCloud(connection: Connection<unknown>): Result<Cloud> {
  const read = readCloudConfig(connection.secret);
  if (!read.ok) return read;
  const config = read.value;
  const login = openLogin(connection, config);
  const opened: Pick<Http, "close">[] = [login];

  async function close(): Promise<void> {
    await Promise.all(opened.splice(0).map((http) => http.close()));
  }

  function service(options: ServiceOptions): Service {
    const clients = new Map<string, Http>();

    function clientFor(url: string): Http {
      let http = clients.get(url);
      if (http === undefined) {
        http = createHttp(connection, httpOptions(url, options, config));
        clients.set(url, http);
        opened.push(http);
      }
      return http;
    }

    async function attempt<T>(call: Call, decode: (reply: Reply) => T | undefined): Promise<Result<T>> {
      const access = await accessTo(options, login, config);
      if (!access.ok) return access;
      const { token, url } = access.value;
      const headers = { ...call.headers, "x-auth-token": token.id };
      const sensitive = [token.id, ...(call.sensitive ?? [])];
      const { baseUrl, path } = locate(url, call.path);
      const result = await clientFor(baseUrl).send({ ...call, path, headers, sensitive }, decode);
      if (!result.ok && result.fault.status === 401) login.discard(token);
      return result;
    }

    return {
      async send(call, decode) {
        const first = await attempt(call, decode);
        // A request that is refused for its token has done nothing, so even a create is safe to send again.
        const refused = !first.ok && first.fault.status === 401;
        return withTlsAdvice(refused ? await attempt(call, decode) : first, config.tlsAdvice);
      },
      async scope() {
        const access = withTlsAdvice(await accessTo(options, login, config), config.tlsAdvice);
        if (!access.ok) return access;
        const { region, token } = access.value;
        const { projectId } = token;
        return ok({ projectId, region, accountId: projectId && region ? `${projectId}@${region}` : projectId });
      },
      close,
    };
  }

  return ok({ service, close });
}

/** One service with a login of its own. */
export function openService(connection: Connection<unknown>, options: ServiceOptions): Result<Service> {
  const cloud = openCloud(connection);
  return cloud.ok ? ok(cloud.value.service(options)) : cloud;
}
