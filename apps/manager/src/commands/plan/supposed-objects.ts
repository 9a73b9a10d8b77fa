import {
  type BalancerPort,
  type CloudObject,
  type CloudProvider,
  describeRule,
  differences,
  type Edit,
  type ObjectChange,
  type ObjectKind,
  type ObjectOutcome,
  type ObjectProvider,
  type ObjectProviders,
  type ObjectSession,
  type ObjectSessions,
  type ObjectSubject,
  objectKinds,
  type SeenTarget,
  type Target,
} from "@hostwright/core";
import { ok } from "@hostwright/errors";

type Fields = Readonly<Record<string, unknown>>;

/** Its details are the fields that it was last brought in step with. Those of one to adopt are not known. */
type Supposed = CloudObject<Fields | undefined>;

/** A server, and the block that says which objects it uses. */
export interface SupposedUser {
  readonly serverId: string;
  readonly block: object;
}

function besidePorts({ spec, block }: ObjectSubject): Fields {
  return { cidr: spec.cidr, ...block };
}

/** Core compares rules and targets, and closes ports. */
function diffOf({ fixed = [] }: ObjectProvider, subject: ObjectSubject, { details }: CloudObject): ObjectChange[] {
  const ports = (subject.spec.ports ?? []) as readonly BalancerPort[];
  const wanted = { ...besidePorts(subject), ...Object.fromEntries(ports.map((port) => [`port ${port.port}`, port])) };
  return differences((details as Fields | undefined) ?? besidePorts(subject), wanted)
    .filter(({ field, to }) => to !== undefined || !field.startsWith("port "))
    .map(({ field, from, to }) => {
      const isFixed = fixed.includes(field) && from !== undefined && to !== undefined;
      return { field, from, to, effect: isFixed ? "drift" : "inPlace" };
    });
}

/** A provider's kinds, with a diff that compares one spec with the next. */
export function standInKinds({ objects = {} }: CloudProvider): ObjectProviders {
  return Object.fromEntries(
    Object.entries(objects).map(([kind, real]) => [
      kind,
      { ...real, diff: (subject: ObjectSubject, object: CloudObject) => diffOf(real, subject, object) },
    ]),
  );
}

function seenAs({ serverId, addresses }: Target): SeenTarget {
  return { ...(serverId === undefined ? { address: addresses[0]?.address } : { serverId }), health: "healthy" };
}

function edited(object: Supposed, edit: Edit): Supposed {
  const { rules = [], ports = [], targets = [], details } = object;
  switch (edit.kind) {
    case "openRule":
      return { ...object, rules: [...rules, edit.rule] };
    case "closeRule":
      return { ...object, rules: rules.filter((rule) => describeRule(rule) !== describeRule(edit.rule)) };
    case "closePort":
      return { ...object, ports: ports.filter((port) => port !== edit.port) };
    case "addTarget":
      return { ...object, targets: [...targets, seenAs(edit.target)] };
    case "removeTarget":
      return { ...object, targets: targets.filter((target) => target !== edit.target) };
    case "change": {
      const { field, to } = edit.change;
      const opened = field.startsWith("port ") ? [(to as BalancerPort).port] : [];
      return { ...object, ports: [...new Set([...ports, ...opened])], details: { ...details, [field]: to } };
    }
  }
}

/** One supposed account's networks, firewalls, placement groups and load balancers. */
export class SupposedObjects {
  readonly #kinds = new Map(objectKinds.map((kind) => [kind, new Map<string, Supposed>()]));
  #created = 0;

  /** An object that is there before Hostwright comes. */
  add(kind: ObjectKind, id: string, name: string): Supposed {
    const objects = this.#kinds.get(kind);
    const balancing = kind === "HostLoadBalancer" && {
      targets: [],
      addresses: [{ type: "ExternalIP", address: "192.0.2.1" } as const],
    };
    const object = objects?.get(id) ?? { id, name, state: "settled", usedBy: [], details: undefined, ...balancing };
    objects?.set(id, object);
    return object;
  }

  sessions(provider: CloudProvider, users: () => readonly SupposedUser[]): ObjectSessions {
    return Object.fromEntries(objectKinds.map((kind) => [kind, this.#session(kind, provider, users)]));
  }

  #session(kind: ObjectKind, provider: CloudProvider, users: () => readonly SupposedUser[]): ObjectSession {
    const objects = this.#kinds.get(kind) as Map<string, Supposed>;
    const stored = ({ id }: CloudObject): Supposed => objects.get(id) as Supposed;
    const put = async (object: Supposed): Promise<ObjectOutcome> => {
      objects.set(object.id, object);
      return { kind: "accepted", id: object.id };
    };
    const shown = (object: Supposed): Supposed => ({
      ...object,
      usedBy: users()
        .filter(({ block }) => provider.uses?.(block).some((use) => use.kind === kind && use.name === object.name))
        .map(({ serverId }) => ({ what: "a server", serverId })),
    });
    return {
      list: async () => ok([...objects.values()].map(shown)),
      async read(id) {
        const object = objects.get(id);
        return ok(object && shown(object));
      },
      create: ({ subject, mark }) =>
        put({ ...this.add(kind, `supposed-${++this.#created}`, subject.name), mark, details: besidePorts(subject) }),
      mark: ({ object, subject, mark }) =>
        put({ ...stored(object), name: subject.name, mark, details: stored(object).details ?? besidePorts(subject) }),
      update: ({ object }, edits) => put(edits.reduce(edited, stored(object))),
      async delete({ object }) {
        objects.delete(object.id);
        return { kind: "accepted" };
      },
    };
  }
}
