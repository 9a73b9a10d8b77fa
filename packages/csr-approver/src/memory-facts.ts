import type { FactSource } from "./facts.ts";

export interface MemoryFacts<Lookup> extends FactSource<Lookup> {
  set(nodeName: string, facts: Lookup): void;
}

/** A table of host or Node facts that its owner fills. `otherwise` is the answer for any name that was not set. */
export function memoryFacts<Lookup>(otherwise: Lookup): MemoryFacts<Lookup> {
  const table = new Map<string, Lookup>();
  const listeners = new Set<(nodeName: string) => void>();
  return {
    lookup: (nodeName) => table.get(nodeName) ?? otherwise,
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    set(nodeName, facts) {
      table.set(nodeName, facts);
      for (const listener of listeners) listener(nodeName);
    },
  };
}
