import type { Command } from "commander";
import type { Handler } from "./app.ts";

/** Gives a command its work, which is imported only when the command is run. */
export type Bind = <Flags, Args extends unknown[]>(command: Command, load: () => Promise<Handler<Flags, Args>>) => void;

export type Define = (program: Command, bind: Bind) => void;
