import type { Result } from "@hostwright/errors";
import { hasMark } from "./metadata.ts";
import type { NovaServer } from "./server-body.ts";

type Read = (id: string) => Promise<Result<NovaServer | undefined>>;

const readsAtOnce = 10;

function lacksReason({ status, fault, metadata, "OS-EXT-STS:task_state": task }: NovaServer): boolean {
  return status === "ERROR" && fault === undefined && !task && hasMark(metadata);
}

function keyOf({ id, updated }: NovaServer): string {
  return `${id} ${updated}`;
}

/**
 * Nova's listing looks for faults in one cell's database only, and so lacks those of servers that found no
 * hypervisor. A read by id has them. Returns a function that fills them in, at one read for each failure.
 */
export function reasonFiller(read: Read): (raws: readonly NovaServer[]) => Promise<NovaServer[]> {
  let known = new Map<string, NovaServer["fault"]>();

  return async (raws) => {
    const lacking = raws.filter(lacksReason);
    const reasons = new Map(lacking.map((raw) => [keyOf(raw), known.get(keyOf(raw))]));
    const unread = lacking.filter((raw) => reasons.get(keyOf(raw)) === undefined);

    async function learn(raw: NovaServer): Promise<boolean> {
      const result = await read(raw.id);
      if (result.ok) reasons.set(keyOf(raw), result.value?.fault);
      return result.ok;
    }

    for (let start = 0; start < unread.length; start += readsAtOnce) {
      const answered = await Promise.all(unread.slice(start, start + readsAtOnce).map(learn));
      if (answered.includes(false)) break;
    }
    known = reasons;
    return raws.map((raw) => (lacksReason(raw) ? { ...raw, fault: reasons.get(keyOf(raw)) } : raw));
  };
}
