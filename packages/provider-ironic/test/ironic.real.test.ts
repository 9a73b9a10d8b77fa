import { ironicAvailable } from "@hostwright/lab/ironic";
import { describe } from "vitest";
import { realIronic } from "./real-ironic.ts";

describe.skipIf(!ironicAvailable())("Ironic 21", () => realIronic(21));
