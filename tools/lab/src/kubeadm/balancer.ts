import { once } from "node:events";
import { get } from "node:https";
import { connect, createServer, type Socket } from "node:net";

export interface Balancer {
  /** The targets whose API server was ready at the last check. */
  readonly healthy: ReadonlySet<string>;
  close(): void;
}

const port = 6443;

function isReady(host: string): Promise<boolean> {
  // A balancer's check trusts any certificate.
  const options = { host, port, path: "/readyz", agent: false, rejectUnauthorized: false };
  return new Promise((resolve) => {
    get({ ...options, signal: AbortSignal.timeout(5000) }, (reply) => resolve(reply.resume().statusCode === 200)).on(
      "error",
      () => resolve(false),
    );
  });
}

/** Spreads connections over the healthy ones of `targets`. A connection that is open stays when its target leaves. */
export async function startBalancer(address: string, targets: () => readonly string[]): Promise<Balancer> {
  const healthy = new Set<string>();
  const checking = new Set<string>();
  const sockets = new Set<Socket>();
  let turn = 0;

  async function check(target: string): Promise<void> {
    checking.add(target);
    if (await isReady(target)) healthy.add(target);
    else healthy.delete(target);
    checking.delete(target);
  }

  const timer = setInterval(() => {
    for (const target of new Set([...targets(), ...healthy])) if (!checking.has(target)) void check(target);
  }, 500);

  const server = createServer({ noDelay: true }, (near) => {
    const choices = targets().filter((target) => healthy.has(target));
    const host = choices[turn++ % choices.length];
    if (host === undefined) return void near.destroy();
    const far = connect({ host, port, noDelay: true });
    const join = (from: Socket, to: Socket): void => {
      sockets.add(from);
      from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
      from.pipe(to);
    };
    join(near, far);
    join(far, near);
  });
  await once(server.listen(port, address), "listening");
  return {
    healthy,
    close() {
      clearInterval(timer);
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
