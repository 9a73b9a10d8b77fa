import type { HttpResponse } from "@hostwright/core";
import { answer, refuse } from "./api.ts";
import { type Cloud, otherProject, ourProject } from "./cloud.ts";

interface LoginBody {
  readonly auth?: {
    readonly identity?: { readonly application_credential?: { readonly id?: string; readonly secret?: string } };
    readonly scope?: object;
  };
}

export const region = "RegionOne";
export const unauthorized = "The request you have made requires authentication.";

const tokenLifeMs = 3_600_000;
const paths = { compute: "/compute/v2.1", image: "/image", network: "/network", "load-balancer": "/load-balancer" };

/** Knows application credentials only. Revoking one deletes it, and with it its tokens. */
export class Keystone {
  readonly #cloud: Cloud;
  readonly #tokens = new Map<string, { readonly project: string; readonly expiresAt: number }>();
  #generation = 1;

  constructor(cloud: Cloud) {
    this.#cloud = cloud;
  }

  credential(project: string): { readonly id: string; readonly secret: string } {
    const id = project === ourProject ? `ours-${this.#generation}` : "other";
    return { id, secret: `simulated-credential-${id}` };
  }

  logIn(body: unknown, origin: string): HttpResponse {
    const { identity, scope } = (body as LoginBody | undefined)?.auth ?? {};
    const { id, secret } = identity?.application_credential ?? refuse(401, unauthorized);
    const project =
      [ourProject, otherProject].find((candidate) => this.credential(candidate).id === id) ??
      refuse(404, `Could not find Application Credential: ${id}.`);
    if (secret !== this.credential(project).secret) refuse(401, unauthorized);
    if (scope) refuse(401, "Application credentials cannot request a scope.");
    const now = this.#cloud.clock.now();
    const tokenId = `gAAAAA${this.#cloud.uuid()}`;
    this.#tokens.set(tokenId, { project, expiresAt: now + tokenLifeMs });
    const token = {
      issued_at: new Date(now).toISOString(),
      expires_at: new Date(now + tokenLifeMs).toISOString(),
      project: { id: project },
      catalog: Object.entries(paths)
        .filter(([type]) => type !== "load-balancer" || this.#cloud.settings.balancerProviders.length > 0)
        .map(([type, path]) => ({
          type,
          endpoints: [
            {
              interface: "public",
              region,
              region_id: region,
              url: origin + (this.#cloud.settings.legacyUrl ? path.replace("v2.1", "v2") : path),
            },
          ],
        })),
    };
    return answer(201, { token }, { "x-subject-token": tokenId });
  }

  projectOf(tokenId: string | undefined): string | undefined {
    const token = this.#tokens.get(tokenId ?? "");
    return token && this.#cloud.clock.now() < token.expiresAt ? token.project : undefined;
  }

  revokeTokens(): void {
    for (const [id, { project }] of this.#tokens) if (project === ourProject) this.#tokens.delete(id);
  }

  revokeCredential(): void {
    this.#generation++;
    this.revokeTokens();
  }
}
