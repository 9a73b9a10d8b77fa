import assert from "node:assert/strict";
import {
  type CloudObject,
  describeRule,
  digest,
  type Edit,
  type ExistingObjectTask,
  type FirewallRule,
  type Mark,
  markFormat,
  mintToken,
  type ObjectIds,
  type ObjectKind,
  type ObjectOutcome,
  type ObjectProvider,
  type ObjectSession,
  type ObjectSubject,
  rulesOf,
  type SeenTarget,
  sameMark,
  type Target,
} from "@hostwright/core";
import { retryDelay, retryPolicies } from "@hostwright/errors";
import { type Rig, unwrap } from "./rig.ts";

const requestTimeoutMs = 30_000;
const listingLagMs = 60_000;
const pollMs = 5000;

function isSeenAs(target: Target, seen: SeenTarget): boolean {
  if (seen.serverId !== undefined) return seen.serverId === target.serverId;
  return target.addresses.some(({ address }) => address === seen.address);
}

/** A network, firewall, placement group or load balancer, driven as the engine would. Tests may change any field. */
export class RigObject {
  /** Another rig stands for a restart. */
  rig: Rig;
  readonly kind: ObjectKind;
  name: string;
  /** The fields of the spec outside the provider's block. */
  spec: Readonly<Record<string, unknown>>;
  block: object;
  ids: ObjectIds = {};
  targets: readonly Target[] = [];
  adopted = false;
  id: string | undefined;
  token: string | undefined;
  removal: string | undefined;

  constructor(rig: Rig, kind: ObjectKind, name: string, spec: RigObject["spec"] = {}, block: object = {}) {
    this.rig = rig;
    this.kind = kind;
    this.name = name;
    this.spec = spec;
    this.block = block;
  }

  get declared(): ObjectProvider {
    const { provider } = this.rig;
    const declared = provider.kind === "cloud" ? provider.objects?.[this.kind] : undefined;
    return declared ?? assert.fail(`the provider declares no ${this.kind}`);
  }

  get session(): ObjectSession {
    return this.rig.cloud.objects?.[this.kind] ?? assert.fail(`the session has no calls for a ${this.kind}`);
  }

  get subject(): ObjectSubject {
    const { name, block, ids, adopted, rig } = this;
    const spec = { provider: "rig", ...this.spec, [rig.provider.type]: block };
    return { name, fleet: rig.fleet, spec, block, ids, adopted };
  }

  get mark(): Mark {
    const { token, removal } = this;
    const own =
      this.kind === "HostPlacementGroup"
        ? { pool: "workers" }
        : { ...(removal && { removal }), ...(this.adopted && { origin: "adopted" }) };
    return { format: markFormat, fleet: this.rig.fleet, host: this.name, ...(token && { token }), ...own };
  }

  task(object: CloudObject): ExistingObjectTask {
    return { subject: this.subject, mark: this.mark, object };
  }

  /** What is left to do, in the engine's order. */
  edits(object: CloudObject): Edit[] {
    const wanted = rulesOf((this.spec.rules ?? []) as FirewallRule[]);
    const ports = ((this.spec.ports ?? []) as { port: number }[]).map(({ port }) => port);
    const { rules = [], targets = [] } = object;
    const [has, wants] = [rules, wanted].map((side) => new Set(side.map(describeRule)));
    const surplus = <Item>(items: readonly Item[]): readonly Item[] => (this.adopted ? [] : items);
    const changes = this.declared.diff(this.subject, object).filter(({ effect }) => effect === "inPlace");
    const missing = this.targets.filter((it) => !targets.some((seen) => isSeenAs(it, seen) && !seen.incomplete));
    return [
      ...surplus(targets.filter((seen) => !this.targets.some((it) => isSeenAs(it, seen)))).map(
        (target): Edit => ({ kind: "removeTarget", target }),
      ),
      ...wanted.filter((rule) => !has?.has(describeRule(rule))).map((rule): Edit => ({ kind: "openRule", rule })),
      ...surplus(rules.filter((rule) => !wants?.has(describeRule(rule)))).map(
        (rule): Edit => ({ kind: "closeRule", rule }),
      ),
      ...surplus(object.ports?.filter((port) => !ports.includes(port)) ?? []).map(
        (port): Edit => ({ kind: "closePort", port }),
      ),
      ...changes.map((change): Edit => ({ kind: "change", change })),
      ...(changes.length > 0 ? [] : missing).map((target): Edit => ({ kind: "addTarget", target })),
    ];
  }

  /** The object in a new listing, by its mark. The id is recorded. */
  async find(): Promise<CloudObject | undefined> {
    const all = await this.rig.patiently(() => this.session.list());
    const marked = all.filter(({ mark }) => mark?.fleet === this.rig.fleet && mark.host === this.name);
    assert.ok(marked.length <= 1, `${marked.length} objects carry the mark of ${this.name}`);
    this.id = marked[0]?.id ?? this.id;
    return marked[0];
  }

  read(): Promise<CloudObject | undefined> {
    const id = this.id ?? assert.fail(`${this.name} has no id`);
    return this.rig.patiently(() => this.session.read(id));
  }

  /** One call of `create`, with a new token. */
  async create(deadline = this.rig.clock.now() + requestTimeoutMs): Promise<ObjectOutcome> {
    this.token = mintToken(this.rig.clock.now(), digest(this.name, this.token ?? ""), this.token);
    const outcome = await this.session.create({ subject: this.subject, mark: this.mark, deadline });
    if (outcome.kind === "accepted") this.id = outcome.id ?? assert.fail("an accepted create gave no id");
    return outcome;
  }

  /** The next call that an object needs, if it needs one. */
  step(object: CloudObject): Promise<ObjectOutcome> | undefined {
    const { session, kind } = this;
    if (!sameMark(object.mark, this.mark)) {
      return session.mark?.(this.task(object)) ?? assert.fail(`the ${kind} carries ${JSON.stringify(object.mark)}`);
    }
    const edits = this.edits(object);
    if (edits.length === 0) return undefined;
    return session.update?.(this.task(object), edits) ?? assert.fail(`a ${kind} has edits and no \`update\``);
  }

  /** Creates it if need be, and marks and updates it until nothing is left to do. */
  async converge(afterEachCall?: () => Promise<void>): Promise<CloudObject> {
    let object: CloudObject | undefined;
    await this.#drive("converge", afterEachCall, async () => {
      object = this.id === undefined ? await this.find() : await this.read();
      if (object) return object.state === "busy" ? "busy" : this.step(object);
      this.id = undefined;
      const outcome = await this.create();
      if (outcome.kind === "failed") await this.rig.wait(listingLagMs);
      return outcome;
    });
    return object as CloudObject;
  }

  destroy(afterEachCall?: () => Promise<void>): Promise<void> {
    return this.#drive("go", afterEachCall, async () => {
      const object = await this.read();
      if (!object) return undefined;
      const waits = object.state === "busy" || object.state === "deleting" || object.usedBy.length > 0;
      return waits ? "busy" : this.session.delete(this.task(object));
    });
  }

  /** Calls `next` until it has nothing to do. A few faults of the classes that pass are waited out. */
  async #drive(
    goal: string,
    afterEachCall: (() => Promise<void>) | undefined,
    next: () => Promise<ObjectOutcome | "busy" | undefined>,
  ): Promise<void> {
    let last: ObjectOutcome | "busy" | undefined;
    let failures = 0;
    await this.rig.repeat(
      () => `${this.kind} ${this.name} to ${goal}; last: ${JSON.stringify(last)}`,
      async () => {
        last = await next();
        if (last === undefined) return true;
        if (last === "busy") return this.rig.wait(pollMs).then(() => undefined);
        await afterEachCall?.();
        if (last.kind === "failed") {
          if (!retryPolicies[last.fault.class].passes || ++failures === 4) unwrap({ ok: false, fault: last.fault });
          await this.rig.wait(retryDelay(last.fault, failures));
        } else await this.rig.wait(last.kind === "waiting" ? last.retryMs : 1000);
        return undefined;
      },
    );
  }
}
