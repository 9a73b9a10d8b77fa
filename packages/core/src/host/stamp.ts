import type { HostContext } from "./context.ts";
import { newBinding } from "./marks.ts";
import { bindingOf, withBinding } from "./state.ts";
import { milestone, type Note, note } from "./step.ts";

/**
 * Where most of the mark is in the record, only the stamp shows that the record is a restored backup. What it says of
 * the machine is then dropped, as if the state were lost.
 */
export function followStamp(context: HostContext): Note | undefined {
  const { record, found, now } = context;
  const { state } = record;
  const binding = bindingOf(state);
  if (!found || !binding || state.kind === "Released" || found.stamp === binding.stamp) return undefined;
  const { stamp, server } = found;
  const own = stamp === undefined ? state.kind === "Deleting" : stamp <= (binding.token ?? "");
  if (own) return note({ state: withBinding(state, { stamp }) });
  const anew = newBinding(context, { serverId: server.id, formerName: binding.formerName });
  return note(
    {
      state: { kind: "Foreign", binding: anew, since: now },
      member: undefined,
      staleNode: undefined,
      failure: undefined,
      transientError: undefined,
    },
    milestone("Bound", `The record does not match the stamp of server ${server.id}, so it is made anew.`),
  );
}
