export { connect, credentialOf, type Session } from "./accounts/connection.ts";
export { Engine } from "./engine.ts";
export { leaseFence } from "./fences.ts";
export type { AccountState, HostView, ObjectView, Overview, Progress } from "./overview.ts";
export type { Ports, Report } from "./ports.ts";
export { systemClock, systemEntropy } from "./system-clock.ts";
