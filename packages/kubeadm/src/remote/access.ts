import type { KubeApi } from "@hostwright/kube-watch";
import type { Login } from "./login.ts";
import type { Tunnels } from "./tunnels.ts";

/** How the manager reaches one cluster. */
export interface Access {
  readonly api: KubeApi;
  readonly tunnels: Tunnels;
  readonly administrator: Login;
  readonly etcdClient: Login;
}

/** How long a member has to answer a question. */
export const askingMs = 3000;
