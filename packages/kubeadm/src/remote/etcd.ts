import type { EtcdAnswer, EtcdMember, Fence } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { type Access, askingMs } from "./access.ts";
import type { Visit } from "./tunnels.ts";

/** etcd's JSON gateway leaves out what is false or empty, and writes ids as decimal text. */
interface Answer {
  readonly header?: { readonly member_id?: string };
  readonly leader?: string;
  readonly members?: readonly { readonly ID: string; readonly name?: string; readonly isLearner?: boolean }[];
  readonly alarms?: readonly { readonly alarm: string }[];
  readonly health?: string;
  readonly reason?: string;
  readonly message?: string;
}

/** A change goes through the log, and etcd gives up on that by itself after seven seconds. */
const changingMs = 10_000;

function atEtcd<T>(
  access: Access,
  operation: string,
  [node, timeoutMs]: readonly [string, number],
  work: (visit: Visit) => Promise<Result<T>>,
): Promise<Result<T>> {
  const etcd = { pod: `etcd-${node}`, port: 2379, servername: "localhost", login: access.etcdClient, timeoutMs };
  return access.tunnels.visit(operation, etcd, work);
}

async function call(etcd: Visit, path: string, body: object): Promise<Answer> {
  const reply = await etcd.call(`/v3/${path}`, body);
  const answer: Answer = JSON.parse(reply.body);
  if (reply.status !== 200) throw new Error(answer.message ?? `HTTP ${reply.status}`);
  return answer;
}

/** The tunnel stands by now, so a call that follows is written at once. */
function pass(fence: Fence | undefined): void {
  const objection = fence?.();
  if (objection !== undefined) throw new Error(objection);
}

async function problemOf(etcd: Visit): Promise<string | undefined> {
  const { health, reason }: Answer = JSON.parse((await etcd.call("/health")).body);
  return health === "true" ? undefined : reason || "it says that it is not healthy";
}

function membersIn({ members = [] }: Answer): EtcdMember[] {
  return members.map(({ ID, name, isLearner }) => ({ id: ID, name: name || undefined, learner: isLearner === true }));
}

export function askEtcd(access: Access, node: string): Promise<Result<EtcdAnswer>> {
  return atEtcd<EtcdAnswer>(access, `ask etcd on ${node}`, [node, askingMs], async (etcd) => {
    const { leader } = await call(etcd, "maintenance/status", {});
    const leaderId = leader === "0" ? undefined : leader;
    let problem: string | undefined;
    // The status needs only this member. The rest needs a quorum, and hangs without one.
    try {
      problem = await problemOf(etcd);
      const { alarms = [] } = await call(etcd, "maintenance/alarm", { action: "GET" });
      const members = membersIn(await call(etcd, "cluster/member/list", { linearizable: true }));
      return ok({ problem, leaderId, members, alarms: [...new Set(alarms.map(({ alarm }) => alarm))] });
    } catch {
      return ok({ problem: problem ?? "it answers, and gets no answer from a quorum", leaderId, alarms: [] });
    }
  });
}

export function moveLeader(access: Access, node: string, toId: string, fence?: Fence): Promise<Result<void>> {
  return atEtcd(access, `move etcd's leader from ${node}`, [node, changingMs], async (etcd) => {
    const { leader, header } = await call(etcd, "maintenance/status", {});
    pass(fence);
    // Only the leader takes the request. If that is another member by now, the aim is reached.
    if (leader === header?.member_id) await call(etcd, "maintenance/transfer-leadership", { targetID: toId });
    return ok(undefined);
  });
}

export async function removeMember(access: Access, node: string, id: string, fence?: Fence): Promise<Result<void>> {
  const operation = `remove member ${id} from etcd`;
  const removed = await atEtcd(access, operation, [node, changingMs], async (etcd) => {
    pass(fence);
    const { status, body } = await etcd.call("/v3/cluster/member/remove", { ID: id });
    const { message = `HTTP ${status}` }: Answer = JSON.parse(body);
    const gone = status === 200 || message === "etcdserver: member not found";
    return gone ? ok(undefined) : fail(fault("Transient", operation, message));
  });
  // Also after a failure, since the member may be gone and only the answer lost.
  access.api.reconnect();
  access.tunnels.close();
  return removed;
}
