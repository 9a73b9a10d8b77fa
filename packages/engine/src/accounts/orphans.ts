import { arrivingUntil, faultEvent, hour, momentOf, orphanMark, type Server, second } from "@hostwright/core";
import { type Fault, fail, fault, messageOf, retryDelay } from "@hostwright/errors";
import { type Context, emit } from "../context.ts";
import type { ProviderController } from "../controllers/provider.ts";
import { WorkQueue } from "../work-queue.ts";
import type { Link } from "./link.ts";
import type { ListingIndex } from "./listing-index.ts";
import { orphanTest } from "./sight.ts";
import { withheld } from "./withheld.ts";

/** Nobody waits for an orphan, so a write that does not take is soon tried only twice a day. */
function pauseAfter(attempts: number, failure: Fault | undefined): number {
  const steady = Math.min(2 ** attempts * second, 12 * hour);
  return Math.max(steady, failure ? retryDelay(failure, attempts) : 0);
}

/** Notes on each of a provider's orphans that no removal may destroy it. */
export class Orphans {
  readonly queue: WorkQueue<string>;
  readonly #context: Context;
  readonly #provider: ProviderController;
  /** By server id. Each listing brings a review, which is when one that is due is tried again. */
  readonly #tried = new Map<string, { readonly attempts: number; readonly retryAt: number }>();
  readonly #marking = new Set<string>();

  constructor(context: Context, provider: ProviderController, mayBegin: (running: number) => boolean) {
    this.#context = context;
    this.#provider = provider;
    this.queue = new WorkQueue({ workers: 2, work: (id) => this.#work(id), mayBegin });
  }

  /** A Host that takes the server meanwhile has to wait, or the old name could overwrite its mark. */
  isMarking(id: string | undefined): boolean {
    return id !== undefined && this.#marking.has(id);
  }

  review(index: ListingIndex): void {
    const { catalog, clock, store, dryRun } = this.#context;
    const { stored } = this.#provider;
    const now = clock.now();
    const arriving = !store.atomicApply && now < arrivingUntil(stored, momentOf(clock));
    if (dryRun || arriving || stored.spec.mode === "Observe") return;
    const due = new Set<string>();
    const isOrphan = orphanTest(stored, catalog);
    for (const { item } of index.items.values()) if (isOrphan(item) && orphanMark(item, now)) due.add(item.id);
    for (const id of this.#tried.keys()) if (!due.has(id)) this.#tried.delete(id);
    for (const id of due) if (now >= (this.#tried.get(id)?.retryAt ?? now)) this.queue.add(id);
  }

  #markFor(server: Server): Server["mark"] {
    const { catalog, clock } = this.#context;
    return orphanTest(this.#provider.stored, catalog)(server) ? orphanMark(server, clock.now()) : undefined;
  }

  async #work(id: string): Promise<void> {
    const { clock } = this.#context;
    const { link, sight, stored } = this.#provider;
    if (!link || sight.kind !== "known" || this.#marking.has(id)) return;
    const attempts = (this.#tried.get(id)?.attempts ?? 0) + 1;
    this.#tried.set(id, { attempts, retryAt: Infinity });
    this.#marking.add(id);
    const failure = await this.#mark(link, id).catch((error) => fault("OutcomeUnknown", "mark", messageOf(error)));
    this.#marking.delete(id);
    if (failure?.code === withheld) {
      this.#tried.set(id, { attempts: attempts - 1, retryAt: clock.now() + (failure.retryAfterMs ?? second) });
      return;
    }
    this.#tried.set(id, { attempts, retryAt: clock.now() + pauseAfter(attempts, failure) });
    if (!failure) return;
    link.account.takeFault(failure);
    emit(this.#context, stored, { ...faultEvent(failure), minor: true });
  }

  /** The whole mark is written, and the listing may be older than the last that its Host put there. */
  async #mark({ session, account }: Link, id: string): Promise<Fault | undefined> {
    const { clock } = this.#context;
    const opened = await session;
    if (!opened.ok) return opened.fault;
    const reading = await opened.value.read(id);
    if (!reading.ok) return reading.fault;
    if (reading.value.kind !== "present") return undefined;
    const { server } = reading.value;
    const mark = this.#markFor(server);
    if (!mark) return undefined;
    const { host: name, fleet } = mark;
    const outcome = await opened.value.mark({
      host: { name, hostname: server.name, fleet, spec: {}, common: { provider: this.#provider.name } },
      mark,
      server,
      memory: undefined,
      secrets: {},
      bootData: async () => fail(fault("InvalidSpec", "render boot data", "an orphan has none")),
    });
    if (outcome.kind === "failed") return outcome.fault;
    if (outcome.kind === "accepted" && outcome.server) account.index.tell(outcome.server, account.listingsBegun, {});
    else if (outcome.kind === "accepted") account.wantListing(clock.now());
    return undefined;
  }
}
