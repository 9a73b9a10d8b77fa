import type { RequestListener } from "node:http";
import { answerFailure } from "./listen.ts";
import type { Metrics } from "./metrics.ts";

/** A standby is `running` too: a rolling update would otherwise wait for ever for the old replica's leases. */
export type Stage = "starting" | "running" | "stopping";

type Answer = readonly [status: number, body: string, contentType?: string];

/** A failing provider or source fails no probe, since a restart would not cure it. */
async function answer(path: string | undefined, stage: Stage, metrics: Metrics): Promise<Answer> {
  if (path === "/healthz") return [200, "ok\n"];
  if (path === "/readyz") return stage === "running" ? [200, "ok\n"] : [503, `${stage}\n`];
  if (path === "/metrics") return [200, await metrics.scrape(), metrics.contentType];
  return [404, "This port serves /healthz, /readyz and /metrics.\n"];
}

/** Every manager is probed, so this port does without Hono, which then need not be loaded. */
export function healthHandler(stage: () => Stage, metrics: Metrics): RequestListener {
  return ({ url = "" }, response) => {
    answer(url.split("?")[0], stage(), metrics).then(
      ([status, body, type = "text/plain"]) => response.writeHead(status, { "content-type": type }).end(body),
      (error) => answerFailure(response, error),
    );
  };
}
