import type { IronicBehaviour, IronicStep, RigOptions } from "@hostwright/testkit";

/** An Ironic with basic authentication, real or simulated. */
export interface Site {
  readonly connection: Pick<RigOptions, "secret" | "clock" | "transport">;
  script(key: string, step: IronicStep, behaviour: IronicBehaviour | undefined): void;
  setBmcPassword(mac: string, password: string): void;
  dropDatabase(): void | Promise<void>;
  powered(mac: string): boolean;
  /** The cleans and deploys that a machine has been through. */
  did(mac: string): string[];
}
