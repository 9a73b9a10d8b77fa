import type { CloudObject, ExistingObjectTask, Mark, ObjectOutcome, ObjectSession } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import type { Context } from "../observe.ts";
import { busy, make, perform, put, type Write } from "./calls.ts";
import type { Kind, Raw, Shape } from "./kind.ts";
import { longestText, withMark } from "./marks.ts";
import { Watcher } from "./watcher.ts";

function sameOwner(a: Mark | undefined, b: Mark | undefined): boolean {
  return a?.fleet === b?.fleet && a?.host === b?.host;
}

export function refusedWhileInUse(operation: string, { usedBy }: CloudObject): ObjectOutcome | undefined {
  const users = usedBy.map(({ what }) => what).join(", ");
  return usedBy.length > 0 ? failed(fault("Conflict", operation, `it is in use by ${users}`)) : undefined;
}

export function objectSession<S extends Shape, R extends Raw>(context: Context, kind: Kind<S, R>): ObjectSession<S> {
  const { collection } = kind;
  const watcher = new Watcher(context, kind);
  const carryOut = async (writes: Result<Write[]>): Promise<ObjectOutcome> =>
    writes.ok ? perform(context, writes.value) : failed(writes.fault);

  /** What a listing says of the parts may be old, so every write starts from a new reading. */
  async function write(
    verb: string,
    task: ExistingObjectTask<S>,
    act: (task: ExistingObjectTask<S>) => Promise<ObjectOutcome> | ObjectOutcome,
  ): Promise<ObjectOutcome> {
    const { id, mark } = task.object;
    const read = await watcher.read(id);
    if (!read.ok) return failed(read.fault);
    const object = read.value;
    if (object === undefined) return verb === "delete" ? { kind: "accepted" } : busy(`the ${collection.noun} is gone`);
    if (!sameOwner(object.mark, mark) && !sameOwner(object.mark, task.mark)) {
      return failed(fault("Conflict", `${verb} ${collection.noun}`, `the mark on ${id} has changed`));
    }
    if (object.state === "busy" || object.state === "deleting") return busy("an earlier change is under way");
    const outcome = await act({ ...task, object });
    watcher.forget(id);
    return outcome;
  }

  function remark({ object, mark }: ExistingObjectTask<S>): Promise<ObjectOutcome> | ObjectOutcome {
    if (object.state === "failed" && object.fault) return failed(object.fault);
    const description = withMark(mark, object.details.description);
    const over = description.length - longestText;
    if (over > 0) {
      const message = `its description leaves no room for the mark; shorten it by ${over} characters`;
      return failed(fault("Conflict", `mark ${collection.noun}`, message));
    }
    // The parts go first: once the mark has changed, nothing tells whose they were.
    const parts = sameOwner(object.mark, mark) ? [] : (kind.handOver?.(object, mark) ?? []);
    return perform(context, [...parts, put(collection, object.id, { description })]);
  }

  return {
    list: () => watcher.list(),
    read: (id) => watcher.read(id),
    async create(task) {
      const fields = await kind.blueprint(context, task);
      const named = { name: task.subject.name, description: withMark(task.mark) };
      return fields.ok ? make(context, collection, { ...fields.value, ...named }, task.deadline) : failed(fields.fault);
    },
    mark: (task) => write("mark", task, remark),
    update: (task, edits) => write("update", task, async (fresh) => carryOut(await kind.update(context, fresh, edits))),
    delete: (task) =>
      write(
        "delete",
        task,
        (fresh) =>
          refusedWhileInUse(`delete ${collection.noun}`, fresh.object) ?? perform(context, kind.teardown(fresh)),
      ),
    sweep: async (task) => carryOut((await kind.sweep?.(context, task)) ?? ok([])),
    describe: async (object) => ok(kind.describe(object)),
  };
}
