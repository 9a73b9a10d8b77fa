// A vendor's side of a recording is the calls that were made to its simulator. Their replay may give other ids.

/** What simulators make up: UUIDs, SSH host keys and Hetzner Cloud's numbers. */
const idPattern = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|SHA256:[A-Za-z0-9+/]{43}|\b1[0-9]{6}\b/g;

/** The ids in a simulator's answer, by their place in it. An item of a list goes by its name, if it has one. */
function idsIn(value, place = "") {
  if (typeof value === "string" && /^[{[]/.test(value)) return idsIn(JSON.parse(value), place);
  if (typeof value !== "object" || value === null) {
    const [id] = String(value).match(idPattern) ?? [];
    return id ? { [place]: id } : {};
  }
  const parts = Object.entries(value).map(([key, item]) =>
    idsIn(item, `${place}/${(Array.isArray(value) && item?.name) || key}`),
  );
  return Object.assign({}, ...parts);
}

export function withIds(value, ids) {
  return JSON.parse(JSON.stringify(value).replace(idPattern, (id) => ids.get(id) ?? id));
}

export const isRead = ({ method, args }) => ["survey", "secret"].includes(method) || args[0]?.method === "GET";

/** Adds each call of these methods to `calls`, with the ids that its answer was the first to tell. */
export function tap(target, methods, calls, clock) {
  const known = new Set();
  for (const method of methods) {
    const original = target[method].bind(target);
    target[method] = (...given) => {
      const args = JSON.parse(JSON.stringify(given, (key, value) => (key === "privateKey" ? undefined : value)));
      const call = { at: clock.now(), method, args, made: {} };
      const note = (answer) => {
        const fresh = Object.entries(idsIn(answer)).filter(([, id]) => !known.has(id) && known.add(id));
        Object.assign(call, { status: answer?.status, made: Object.fromEntries(fresh) });
        return answer;
      };
      calls.push(call);
      const answer = original(...given);
      return answer instanceof Promise ? answer.then(note) : note(answer);
    };
  }
}

/** The writes, and the reads that tell an id which a later call or the `state` has. */
export function neededCalls(calls, state) {
  let later = JSON.stringify(state);
  const needed = calls.toReversed().flatMap((call) => {
    const made = Object.entries(call.made).filter(([, id]) => later.includes(id));
    if (isRead(call) && made.length === 0) return [];
    later += JSON.stringify(call.args);
    return [{ ...call, made: Object.fromEntries(made) }];
  });
  return needed.reverse();
}

/** Repeats recorded calls, each once `reach` has let its time come. Gives today's id for each recorded one. */
export async function replay(simulator, calls, reach = async (_at) => {}) {
  const ids = new Map();
  for (const { at, method, args, status, made } of calls) {
    await reach(at);
    const target = method in simulator ? simulator : simulator.shell;
    const answer = await target[method](...withIds(args, ids));
    const call = `${method} ${JSON.stringify(args[0])}`;
    if (answer?.status !== status) throw new Error(`${call} was answered ${status}, and now ${JSON.stringify(answer)}`);
    const found = idsIn(answer);
    for (const [place, id] of Object.entries(made)) {
      if (!found[place]) throw new Error(`the answer to ${call} has no id at ${place} any more`);
      ids.set(id, found[place]);
    }
  }
  return ids;
}
