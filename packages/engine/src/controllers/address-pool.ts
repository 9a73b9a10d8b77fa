import {
  addressesNamedIn,
  arrivingUntil,
  type HostAddressPool,
  momentOf,
  planAddresses,
  poolLabel,
  type Survey,
} from "@hostwright/core";
import { Alarm } from "../alarm.ts";
import type { Context } from "../context.ts";
import { Controller, specChanged } from "./controller.ts";
import type { ProviderController } from "./provider.ts";

export function reviewAddressPools({ controllers, reviewSoon }: Context): void {
  for (const pool of controllers.HostAddressPool.values()) reviewSoon(pool);
}

/** A HostAddressPool at work: it gives addresses to the hosts of the providers that this manager leads. */
export class AddressPoolController extends Controller<HostAddressPool> {
  readonly #alarm = new Alarm(this.context.clock, () => this.context.reviewSoon(this));
  #round = "";
  #notBefore = 0;
  #due = false;

  /** Every manager serves its own hosts, by compare-and-swap. */
  mayAct(): boolean {
    return !this.closed;
  }

  override get busy(): boolean {
    return this.#due || (this.unsaved && this.context.writer.problem === undefined);
  }

  /** A wait for an address shows in the hosts that need one. */
  get progress(): Controller["progress"] {
    return this.summary?.reason === "InvalidSpec" ? "blocked" : "converged";
  }

  changed(was: HostAddressPool | undefined): void {
    const { catalog, reviewSoon, wake } = this.context;
    catalog.addressPools.set(this.name, this.stored);
    reviewSoon(this);
    if (specChanged(was, this.stored)) this.#wakeDependants();
    else wake(catalog.waitingForObjects);
  }

  gone(): void {
    this.context.catalog.addressPools.delete(this.name);
    this.#wakeDependants();
  }

  #wakeDependants(): void {
    const { controllers, reviewSoon, wake } = this.context;
    wake(controllers.Host.values());
    for (const pool of controllers.HostPool.values()) reviewSoon(pool);
    reviewAddressPools(this.context);
  }

  override async close(): Promise<void> {
    this.#alarm.set();
    await super.close();
  }

  #survey({ name: provider, sight, link }: ProviderController): Survey {
    const hosts = [...this.context.catalog.byProvider.get(provider)].map(({ name, record, addressPools }) => ({
      name,
      record,
      wants: addressPools?.includes(this.name),
    }));
    return {
      provider,
      sight,
      marksByName: link?.provider.kind === "physical" && link.provider.marksByName === true,
      hosts,
    };
  }

  review(): void {
    const { catalog, clock, controllers, entropy, store } = this.context;
    const moment = momentOf(clock);
    const { now } = moment;
    const led = [...controllers.HostProvider.values()].filter(({ leads }) => leads);
    this.#due = now < this.#notBefore;
    if (this.#due) this.#alarm.set(this.#notBefore);
    if (this.#due || led.length === 0) return;
    const pool = this.current;
    if (!Object.values(pool.status?.waits ?? {}).some(({ round }) => round === this.#round)) this.#round = entropy();
    const written = [
      ...catalog.hosts.values(),
      ...catalog.pools.values(),
      ...catalog.clusters.values(),
      ...catalog.objects.values(),
    ];
    const applied = [pool, ...catalog.hostProviders.values(), ...written].filter(
      ({ metadata }) => metadata.labels?.[poolLabel] === undefined,
    );
    const arriving = store.atomicApply ? 0 : applied.reduce((last, it) => Math.max(last, arrivingUntil(it, moment)), 0);
    if (now < arriving) this.#alarm.set(arriving);
    // The vendor chooses a balancer's private address, and it may lie in the pool's range.
    const naming = [
      ...[...written, ...catalog.hostProviders.values()].map(({ spec }) => spec),
      ...[...catalog.objects.values()].map(({ status }) => status?.addresses ?? []),
    ];
    const { status, summary } = planAddresses({
      pool,
      references: catalog,
      surveys: led.map((provider) => this.#survey(provider)),
      named: new Set(naming.flatMap(addressesNamedIn)),
      arrivingUntil: arriving,
      round: this.#round,
      ...moment,
    });
    // A plan looks at every host, so a large fleet is planned less often.
    this.#notBefore = now + Math.floor(written.length / 5);
    this.summarize(summary);
    this.report(status, 0);
  }
}
