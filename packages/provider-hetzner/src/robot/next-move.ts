import { type Move, type Pursuit, sameMark } from "@hostwright/core";
import { fault } from "@hostwright/errors";
import { whyNotOffered } from "./disks.ts";
import { stampOf } from "./notes.ts";
import { assess, hasBootingName, hasOurName } from "./ownership.ts";
import { hasAddress } from "./server.ts";
import type { RescueGoal, RobotShape, RobotStep, Run } from "./shape.ts";

type RobotPursuit = Pursuit<RobotShape>;
type RobotMove = Move<RobotStep>;

const done: RobotMove = { kind: "done" };

function harmless(step: RobotStep, summary: string): RobotMove {
  return { kind: "step", step, summary, destructive: false };
}

function destructive(step: RobotStep, summary: string): RobotMove {
  return { kind: "step", step, summary, destructive: true };
}

function currentRun({ memory, goal, mark }: RobotPursuit): Run | undefined {
  const run = memory?.run;
  return run?.goal === goal && run.token === (mark.token ?? "") ? run : undefined;
}

function look(goal: RescueGoal, { nodeReady }: RobotPursuit, summary: string): RobotMove {
  return harmless({ kind: "look", goal, nodeReady }, summary);
}

function retry({ fault: after }: Run): RobotMove {
  return { kind: "step", step: { kind: "retry" }, summary: "trying again", destructive: false, after };
}

const work = { inspect: "reading the hardware", install: "installing", wipe: "wiping" } as const;

/** The way into the rescue system and through its job, for a server that does not carry our name. */
function throughRescue(goal: RescueGoal, pursuit: RobotPursuit): RobotMove {
  const key = pursuit.memory?.strangerKey;
  if (key !== undefined && key !== pursuit.host.spec.ssh?.acceptHostKey) {
    const message = `somebody has installed a system since the server was wiped; keep it with adopt, or set ssh.acceptHostKey to ${key} to overwrite it`;
    return { kind: "blocked", fault: fault("Conflict", goal, message) };
  }
  const run = currentRun(pursuit);
  if (run?.fault) return retry(run);
  if (run?.phase === "outside") return destructive({ kind: "enterRescue", goal }, "booting the rescue system");
  if (run?.phase === "entering") return look(goal, pursuit, "booting the rescue system");
  if (run?.phase === "ready" && goal !== "inspect" && run.lostAt === undefined) {
    return destructive({ kind: "start", goal }, work[goal]);
  }
  return look(goal, pursuit, run?.phase === "working" ? work[goal] : "looking at the machine");
}

function install(pursuit: RobotPursuit): RobotMove {
  if (hasOurName(pursuit)) {
    const last = pursuit.memory?.run;
    return last?.goal === "install" && last.phase !== "done" ? look("install", pursuit, "booting") : done;
  }
  if (!hasBootingName(pursuit)) return throughRescue("install", pursuit);
  const run = currentRun(pursuit);
  if (run?.fault) return retry(run);
  if (run?.phase !== "written" || assess(pursuit).content === "installed") return look("install", pursuit, "booting");
  return destructive({ kind: "leaveRescue", nodeReady: pursuit.nodeReady }, "booting");
}

function wipe(pursuit: RobotPursuit): RobotMove {
  const run = currentRun(pursuit);
  if (!run) return throughRescue("wipe", pursuit);
  if (pursuit.memory?.name !== undefined) return destructive({ kind: "unname" }, "taking the name off the server");
  if (hasOurName(pursuit) || hasBootingName(pursuit)) {
    const message = `the server was named ${pursuit.server.name} after this wipe began, so it may hold a later install; to wipe it, rename it in Robot`;
    return { kind: "blocked", fault: fault("Conflict", "wipe", message) };
  }
  if (run.phase !== "done") return throughRescue("wipe", pursuit);
  const unfit = whyNotOffered({ host: pursuit.host, memory: pursuit.memory ?? {} });
  return unfit ? { kind: "blocked", fault: unfit } : done;
}

function inspect(pursuit: RobotPursuit): RobotMove {
  if (hasOurName(pursuit) || hasBootingName(pursuit) || currentRun(pursuit)?.phase === "done") return done;
  return throughRescue("inspect", pursuit);
}

function adopt(pursuit: RobotPursuit): RobotMove {
  const { server, host, memory, mark } = pursuit;
  const adopted = server.name === host.hostname && memory?.content === "installed" && sameMark(memory.mark, mark);
  return adopted ? done : harmless({ kind: "adopt" }, "naming the server");
}

function release(pursuit: RobotPursuit): RobotMove {
  return assess(pursuit).mark ? destructive({ kind: "release" }, "releasing the server") : done;
}

function verify(pursuit: RobotPursuit): RobotMove {
  const { memory, startedAt } = pursuit;
  if (!(hasOurName(pursuit) || hasBootingName(pursuit)) || memory?.checkedFor === startedAt) return done;
  return harmless({ kind: "readMark", startedAt }, "reading the mark on the disk");
}

/** The token is stamped before anything is changed, so that every backup from before shows as one. */
function stampingFirst(overwrite: (pursuit: RobotPursuit) => RobotMove): typeof overwrite {
  return (pursuit) => {
    const { token = "" } = pursuit.mark;
    const move = overwrite(pursuit);
    const due = move.kind === "step" && move.destructive && token > (stampOf(pursuit).token ?? "");
    return due ? harmless({ kind: "stamp", token }, move.summary) : move;
  };
}

const goals = { install: stampingFirst(install), wipe: stampingFirst(wipe), inspect, adopt, release, abandon: release };

export function nextMove(pursuit: RobotPursuit): RobotMove {
  const { host, server, goal } = pursuit;
  if (server.id !== String(host.spec.serverNumber) || !hasAddress(server, host.spec.ip)) {
    const has = server.addresses.map(({ address, prefix }) => prefix ?? address).join(" and ") || "no address";
    const message = `the Host names server ${host.spec.serverNumber} with ip ${host.spec.ip}, but server ${server.id} has ${has}`;
    return { kind: "blocked", fault: fault("InvalidSpec", "verify server", message) };
  }
  if (goal === "verify") return verify(pursuit);
  const move = goals[goal](pursuit);
  if (move.kind !== "step" || server.state === "settled") return move;
  return { kind: "wait", message: `Robot shows the server as "${server.status}"`, pollMs: 120_000, on: "listing" };
}
