#!/usr/bin/env node
import { createManager } from "./index.ts";

const manager = createManager({ providers: async () => (await import("./providers.ts")).builtInProviders() });
process.exitCode = await manager.run(process.argv.slice(2));
