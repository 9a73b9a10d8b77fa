import { describeRule, type Edit, type ObjectKind, rulesOf } from "@hostwright/core";
import { type Rig, unwrap } from "@hostwright/testkit";

/** One object of an inventory, driven through the provider's session. Tests may change any field between calls. */
export class RigObject {
  id: string | undefined;
  adopted = false;
  ids = {};
  /** The hosts that a balancer should have. Any other target of ours is removed. */
  targets = [];

  constructor(
    readonly rig: Rig,
    readonly kind: ObjectKind,
    public name: string,
    public spec = {},
    public block = {},
  ) {}

  get session() {
    return this.rig.cloud.objects[this.kind];
  }

  get task() {
    const { name, spec, block, ids, adopted } = this;
    const mark = { format: 2, fleet: "test", host: name, ...(adopted && { origin: "adopted" }) };
    return { subject: { name, fleet: "test", spec, block, ids, adopted }, mark };
  }

  async read() {
    return unwrap(await this.session.read(this.id));
  }

  async listed() {
    return unwrap(await this.session.list()).find(({ id, mark }) => id === this.id || mark?.host === this.name);
  }

  diff(object) {
    return this.rig.provider.objects[this.kind].diff(this.task.subject, object);
  }

  edits(object): Edit[] {
    const { rules = [], ports = [], targets = [] } = object;
    const wanted = rulesOf(this.spec.rules ?? []);
    const lacks = (some, rule) => !some.map(describeRule).includes(describeRule(rule));
    const isFor = (seen, { addresses }) => addresses.some(({ address }) => address === seen.address);
    const surplus = [
      ...rules.filter((rule) => lacks(wanted, rule)).map((rule) => ({ kind: "closeRule", rule })),
      ...ports
        .filter((port) => !this.spec.ports.some((it) => it.port === port))
        .map((port) => ({ kind: "closePort", port })),
    ];
    return [
      ...targets
        .filter((seen) => seen.ours && !this.targets.some((target) => isFor(seen, target)))
        .map((target) => ({ kind: "removeTarget", target })),
      ...wanted.filter((rule) => lacks(rules, rule)).map((rule) => ({ kind: "openRule", rule })),
      ...(this.adopted ? [] : surplus),
      ...this.diff(object)
        .filter(({ effect }) => effect === "inPlace")
        .map((change) => ({ kind: "change", change })),
      ...this.targets
        .filter((target) => !targets.some((seen) => isFor(seen, target) && !seen.incomplete))
        .map((target) => ({ kind: "addTarget", target })),
    ];
  }

  create() {
    return this.session.create({ ...this.task, deadline: this.rig.clock.now() + 30_000 });
  }

  /** Repeats a step until it gives a value, and goes on past the faults that a retry can mend. */
  #insist(step) {
    let last: unknown;
    return this.rig.repeat(
      () => `${this.name}, after ${JSON.stringify(last)}`,
      async () => {
        const result = await step();
        last = result;
        if ("done" in result) return result;
        if (result.fault && !["Transient", "OutcomeUnknown"].includes(result.fault.class)) unwrap(result);
        if (result.kind !== "accepted" || this.kind === "HostLoadBalancer") await this.rig.wait(2000);
        return undefined;
      },
    );
  }

  /** Makes it if there is none, and updates it until only drift is left. */
  async converge() {
    const { done } = await this.#insist(async () => {
      if (this.id === undefined) {
        const listing = await this.session.list();
        if (!listing.ok) return listing;
        this.id = listing.value.find(({ mark }) => mark?.host === this.name)?.id;
        if (this.id === undefined) return this.create();
      }
      const read = await this.session.read(this.id);
      if (!read.ok || read.value.state === "busy") return read;
      const task = { ...this.task, object: read.value };
      if (read.value.mark?.host !== this.name) return this.session.mark(task);
      const edits = this.edits(read.value);
      return edits.length > 0 ? this.session.update(task, edits) : { done: read.value };
    });
    return done;
  }

  async destroy() {
    await this.#insist(async () => {
      const read = await this.session.read(this.id);
      if (!read.ok) return read;
      return read.value ? this.session.delete({ ...this.task, object: read.value }) : { done: true };
    });
    this.id = undefined;
  }
}

export function targetAt(host: string, address: string) {
  return { host, serverId: `id-of-${host}`, addresses: [{ type: "InternalIP", address }] };
}
