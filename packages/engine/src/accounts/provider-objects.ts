import { boundId, type ObjectKind, type ObjectSight, objectKinds, type PinCase, type Unknown } from "@hostwright/core";
import { type Context, objectControllers } from "../context.ts";
import type { ObjectController } from "../controllers/object.ts";
import type { Link } from "./link.ts";
import { connecting, unknownAfter } from "./sight.ts";

interface Owner {
  readonly name: string;
  readonly link: Link | undefined;
}

/** One HostProvider's networks, firewalls, placement groups and load balancers, and what its account shows of them. */
export class ProviderObjects {
  readonly #context: Context;
  readonly #owner: Owner;

  constructor(context: Context, owner: Owner) {
    this.#context = context;
    this.#owner = owner;
  }

  get controllers(): ObjectController[] {
    return objectControllers(this.#context).filter(({ providerName }) => providerName === this.#owner.name);
  }

  /** Whether a kind that is needed has yet to be listed. */
  get awaited(): boolean {
    return objectKinds.some((kind) => this.needs(kind) && this.sightOf(kind) === connecting);
  }

  #linkFor(kind: ObjectKind): Link | undefined {
    const { link } = this.#owner;
    return link?.provider.kind === "cloud" && link.provider.objects?.[kind] ? link : undefined;
  }

  needs(kind: ObjectKind): boolean {
    const { controllers } = this.#context;
    const pools = kind === "HostPlacementGroup" ? [...controllers.HostPool.values()] : [];
    const users = [...controllers[kind].values(), ...pools.filter(({ stored }) => stored.spec.spread?.hosts)];
    return this.#linkFor(kind) !== undefined && users.some(({ providerName }) => providerName === this.#owner.name);
  }

  sightOf(kind: ObjectKind): ObjectSight {
    const link = this.#linkFor(kind);
    if (!link || link.account.fault) return connecting;
    const listed = link.hasListed(kind);
    const { fault, index } = link.objects(kind);
    if (fault) return unknownAfter(this.#owner.name, fault);
    return listed ? { kind: "known", view: index } : connecting;
  }

  /**
   * Whether the account shows anything that is on record. A kind that cannot be listed yet leaves that open.
   * @param servers What the servers alone say.
   */
  recorded(servers: PinCase["recorded"]): PinCase["recorded"] | Unknown {
    let recorded: PinCase["recorded"] | Unknown = servers;
    for (const { record, stored } of servers === "seen" ? [] : this.controllers) {
      const id = boundId(record.state);
      if (id === undefined) continue;
      const sight = this.sightOf(stored.kind);
      if (sight.kind === "known" && sight.view.items.has(id)) return "seen";
      if (sight === connecting) recorded = connecting;
      else if (recorded === "none") recorded = "unseen";
    }
    return recorded;
  }

  /** A listing of this kind has ended. */
  listed(kind: ObjectKind): void {
    const { clock, reviewSoon } = this.#context;
    const objects = this.controllers.filter(({ stored }) => stored.kind === kind);
    const recorded = (): Set<string | undefined> => new Set(objects.map(({ record }) => boundId(record.state)));
    this.#owner.link?.objects(kind).index.forgetGone(clock.now(), recorded);
    for (const object of objects) reviewSoon(object);
  }
}
