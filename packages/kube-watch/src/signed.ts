import { Agent, type RequestOptions } from "node:https";
import { proxyFor } from "@hostwright/proxy";
import { KubeApi, type KubeApiOptions } from "./api.ts";
import type { Cluster, KubeConfig } from "./credentials.ts";
import { proxyAgentFor } from "./proxy.ts";

export interface SignedLogin {
  readonly server: string;
  /** PEM. */
  readonly ca: string;
  /** Asked twice a minute. Connections are kept for as long as it gives the same. */
  certificate(): Promise<{ readonly cert: string; readonly key: string }>;
}

class SignedConfig implements KubeConfig {
  readonly currentContext = "";
  login!: SignedLogin;

  getCurrentCluster(): Cluster {
    const { server, ca } = this.login;
    return { server, caData: Buffer.from(ca).toString("base64"), proxyUrl: proxyFor(server)?.href };
  }

  getContextObject(): null {
    return null;
  }

  async applyToHTTPSOptions(options: RequestOptions): Promise<void> {
    const { cert, key } = await this.login.certificate();
    const tls = { ca: this.login.ca, cert, key };
    Object.assign(options, tls, { agent: (await proxyAgentFor(this.login.server, tls)) ?? new Agent(tls) });
  }

  loadFromOptions({ login }: { readonly login: SignedLogin }): void {
    this.login = login;
  }
}

/** For a caller that signs its own short-lived certificates. */
export function connectSigned(login: SignedLogin, options: KubeApiOptions = {}): KubeApi {
  const config = new SignedConfig();
  config.loadFromOptions({ login });
  return new KubeApi(config, options);
}
