import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";

export interface BalancerOptions {
  readonly address: string;
  readonly port: number;
  /** The addresses that it is told to serve now. */
  targets(): readonly string[];
  /** As a cloud's TCP check: its times are in seconds, and a target is out after `retries` failures in a row. */
  readonly check: { readonly interval: number; readonly timeout: number; readonly retries: number };
}

export interface Balancer {
  isHealthy(target: string): boolean;
  close(): void;
}

async function accepts(host: string, port: number, timeoutMs: number): Promise<boolean> {
  const socket = connect({ host, port });
  return once(socket, "connect", { signal: AbortSignal.timeout(timeoutMs) })
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Spreads connections over the healthy targets. One that is open stays when its target leaves. */
export async function startBalancer({ address, port, targets, check }: BalancerOptions): Promise<Balancer> {
  /** How many more failures each target may have. */
  const credit = new Map<string, number>();
  const isHealthy = (target: string): boolean => (credit.get(target) ?? 0) > 0;
  const sockets = new Set<Socket>();
  let turn = 0;

  const timer = setInterval(() => {
    const present = targets();
    for (const target of credit.keys()) if (!present.includes(target)) credit.delete(target);
    for (const target of present) {
      void accepts(target, port, check.timeout * 1000).then((up) =>
        credit.set(target, up ? check.retries : (credit.get(target) ?? 0) - 1),
      );
    }
  }, check.interval * 1000);

  function join(from: Socket, to: Socket): void {
    sockets.add(from);
    from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
    from.pipe(to);
  }

  const server = createServer({ noDelay: true }, (near) => {
    const choices = targets().filter(isHealthy);
    const host = choices[turn++ % choices.length];
    if (host === undefined) return void near.destroy();
    const far = connect({ host, port, noDelay: true });
    join(near, far);
    join(far, near);
  });
  await once(server.listen(port, address), "listening");
  return {
    isHealthy,
    close() {
      clearInterval(timer);
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
