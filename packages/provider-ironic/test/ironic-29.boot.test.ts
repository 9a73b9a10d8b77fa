import { describe } from "vitest";
import { realIronic } from "./real-ironic.ts";

describe("Ironic 29", () => realIronic(29));
