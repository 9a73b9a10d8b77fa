import {
  type AccountSight,
  checkPin,
  firmBinding,
  type PinCase,
  type PinVerdict,
  requestPrefix,
  sameData,
} from "@hostwright/core";
import type { Context } from "../context.ts";
import type { ProviderController } from "../controllers/provider.ts";
import type { Link } from "./link.ts";
import { connecting, unknown, unknownAfter, unknownWhileRefused } from "./sight.ts";

export const approval = `${requestPrefix}approve`;

/** Says whether a HostProvider's account can be seen, and whether it is the one that was pinned. */
export class Lookout {
  verdict: PinVerdict | undefined;
  readonly #context: Context;
  readonly #provider: ProviderController;

  constructor(context: Context, provider: ProviderController) {
    this.#context = context;
    this.#provider = provider;
  }

  see(): AccountSight {
    const { link, name, stored, objects } = this.#provider;
    const { spec, status } = stored;
    if (!this.#context.providers.has(spec.type))
      return unknown("InvalidSpec", `This manager has no provider of type "${spec.type}".`, true);
    if (!link) return unknown("Credentials", `${this.#context.secrets.locate(spec.secretRef.name)} is missing.`, true);
    const { account } = link;
    if (account.fault) return unknownAfter(name, account.fault);
    if (account.listingsTaken < link.firstListing) return connecting;
    const recorded = objects.recorded(this.#recordedServers(link));
    this.verdict = this.#pin(link, typeof recorded === "string" ? recorded : "unseen");
    if (typeof recorded !== "string" && this.verdict.kind === "frozen") {
      this.verdict = undefined;
      return recorded;
    }
    if (this.verdict.kind !== "accepted") return unknownWhileRefused(name, this.verdict);
    // Hosts are bound under a pin only once it is stored.
    return sameData(status?.pinned, this.verdict.pin) ? { kind: "known", view: account.index } : connecting;
  }

  #recordedServers(link: Link): PinCase["recorded"] {
    let recorded: PinCase["recorded"] = "none";
    for (const { record } of this.#context.catalog.byProvider.get(this.#provider.name)) {
      const serverId = firmBinding(record.state)?.serverId;
      if (serverId !== undefined) recorded = link.account.index.items.has(serverId) ? "seen" : "unseen";
      if (recorded === "seen") break;
    }
    return recorded;
  }

  #pin(link: Link, recorded: PinCase["recorded"]): PinVerdict {
    return checkPin({
      hostProvider: this.#provider.current,
      accountId: link.account.accountId,
      credential: link.credential,
      recorded,
      approval: this.#provider.stored.metadata.annotations?.[approval]?.split(":")[0],
      entropy: this.verdict?.kind === "accepted" ? this.verdict.pin.salt : this.#context.entropy(),
    });
  }
}
