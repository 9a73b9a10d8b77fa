import { Hono } from "hono";
import type { Metrics } from "./metrics.ts";

/** A standby is `running` too: a rolling update would otherwise wait for ever for the old replica's leases. */
export type Stage = "starting" | "running" | "stopping";

/** A failing provider or source fails no probe, since a restart would not cure it. */
export function healthApp(stage: () => Stage, metrics: Metrics): Hono {
  return new Hono()
    .get("/healthz", (c) => c.text("ok\n"))
    .get("/readyz", (c) => (stage() === "running" ? c.text("ok\n") : c.text(`${stage()}\n`, 503)))
    .get("/metrics", async (c) => c.body(await metrics.scrape(), 200, { "content-type": metrics.contentType }))
    .notFound((c) => c.text("This port serves /healthz, /readyz and /metrics.\n", 404));
}
