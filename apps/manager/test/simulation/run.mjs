import { pathToFileURL } from "node:url";
import { bundleSimulation } from "./bundle.mjs";

await import(pathToFileURL(await bundleSimulation(`run-${process.pid % 8}`)));
