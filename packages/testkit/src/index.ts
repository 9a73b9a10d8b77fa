export * from "./simulators/simulator.ts";
export * from "./virtual-clock.ts";
