import { type Answer, type NodeGroups, type NodeRef, type ScaleRequest, second } from "@hostwright/core";
import type { System } from "../judge/systems.ts";
import type { Play } from "../play.ts";
import { chosen } from "../repository.ts";
import { edit, systemsOf, verb, which } from "./verb.ts";

const timeoutMs = 5 * second;

function setBounds({ git }: Play, min: number, max: number): void {
  const most = git.physical ? Math.min(max, 3) : max;
  if (git.pool) git.edit(git.pool, { replicas: undefined, autoscaling: { min: Math.min(min, most), max: most } });
}

/** The pool's name and whichever manager the request reaches, once the pool autoscales. */
async function reach(play: Play): Promise<{ readonly name: string; readonly groups: NodeGroups } | undefined> {
  if (play.git.pool && !play.git.pool.spec.autoscaling) {
    setBounds(play, 0, 8);
    await play.commit();
    await play.pass(20 * second);
  }
  const groups = play.world.processes
    .findLast(({ state }) => state === "running")
    ?.engine.nodeGroups()
    .get("main");
  const name = play.git.pool?.metadata.name;
  return groups && name !== undefined && groups.get(name).kind === "ok" ? { name, groups } : undefined;
}

async function ask(play: Play, request: ScaleRequest, by: number, systems: readonly System[] = []): Promise<void> {
  const reached = await reach(play);
  if (!reached) return;
  const answered = play.judge.autoscaling.asks(by, systems);
  const answers: Answer<void>[] = [];
  void reached.groups.scale(reached.name, request, timeoutMs).then((answer) => answers.push(answer));
  await play.world.clock.advance(timeoutMs, () => answers.length > 0);
  const { kind, message } = { message: "", ...(answers[0] ?? { kind: "uncertain" }) };
  play.note(`the autoscaler is told: ${kind} ${message}`);
  play.judge.look();
  // The members that an update waits for are kept, and the others go.
  const unknown = kind === "uncertain" || message.includes("waits for");
  answered(unknown ? "unknown" : kind === "ok" ? "done" : "refused");
}

export const autoscalerVerbs = {
  bounds: edit({ min: [0, 0, 1, 4], max: [8, 8, 1, 4] }, (play, { min, max }) => setBounds(play, min, max)),
  "autoscaler adds": verb({ delta: [1, 1, 4] }, (play, { delta }) => ask(play, { kind: "increase", delta }, delta)),
  "autoscaler removes": verb({ which, times: [1, 2] }, async (play, args) => {
    await reach(play);
    const systems = systemsOf(play, { among: "members", which: "all" }).filter(
      ({ pool, node }) => pool && play.world.cluster.node(node ?? ""),
    );
    const picked = chosen(systems, args.which);
    const nodes = picked.map(
      ({ node = "" }): NodeRef => ({ name: node, providerID: play.world.cluster.node(node)?.providerID ?? "" }),
    );
    for (let time = 0; time < args.times && picked.length > 0; time++)
      await ask(play, { kind: "delete", nodes }, -picked.filter((it) => it.chosen !== "surely").length, picked);
  }),
  /** It takes back what has not come: the instances that have no Node, or else one of the size. */
  "autoscaler gives up": verb({ how: ["delete", "decrease"] }, async (play, { how }) => {
    const reached = await reach(play);
    const listed = reached?.groups.instances(reached.name);
    const ids = listed?.kind === "ok" ? listed.value.flatMap(({ id, state }) => (state === "creating" ? id : [])) : [];
    if (how === "decrease" || ids.length === 0) return ask(play, { kind: "decrease", delta: -1 }, -1);
    const { systems } = play.judge;
    // A status is stored later than the autoscaler is told of a server, so the ids are matched to the servers themselves.
    const meant = systems.all.filter(({ host, server }) =>
      ids.some((id) => id === systems.statusOf(host)?.providerID || id.endsWith(`/${server?.id}`)),
    );
    await ask(play, { kind: "delete", nodes: ids.map((id) => ({ name: id, providerID: id })) }, -ids.length, meant);
  }),
};
