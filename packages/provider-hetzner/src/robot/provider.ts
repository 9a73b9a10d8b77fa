import type { PhysicalProvider } from "@hostwright/core";
import { hourlyLimits } from "./api.ts";
import { canonical } from "./canonical.ts";
import { check } from "./check.ts";
import { wipeScope } from "./disks.ts";
import { lockoutMs } from "./errors.ts";
import { nextMove } from "./next-move.ts";
import { assess, diff } from "./ownership.ts";
import { preflight } from "./preflight.ts";
import { robotSchema, robotSettingsSchema } from "./schema.ts";
import { accountOf, connect } from "./session.ts";
import type { RobotShape } from "./shape.ts";
import type { Shell } from "./shell.ts";
import { sshShell } from "./ssh/ssh-shell.ts";

export interface HetznerRobotOptions {
  /** Stands in for SSH, in tests and simulations. */
  readonly shell?: Shell;
}

export function hetznerRobot({ shell = sshShell }: HetznerRobotOptions = {}): PhysicalProvider<RobotShape> {
  return {
    kind: "physical",
    type: "hetznerRobot",
    title: "Hetzner Robot",
    schema: robotSchema,
    settingsSchema: robotSettingsSchema,
    fields: {
      serverNumber: "identity",
      ip: "identity",
      image: "rebuild",
      rootDevices: "rebuild",
      raidLevel: "rebuild",
      partitions: "rebuild",
      logicalVolumes: "rebuild",
      postInstall: "rebuild",
      readyPort: "none",
      checkDiskHealth: "none",
      wipe: "none",
      ssh: "none",
    },
    poolFields: ["image", "raidLevel", "partitions", "logicalVolumes", "postInstall", "readyPort"],
    bootDataEffect: "rebuild",
    secretKeys: [
      { key: "username", required: true, description: "The webservice user, from Robot's settings." },
      { key: "password", required: true, description: "That user's password." },
      { key: "sshPrivateKey", required: true, description: "An SSH private key without a passphrase." },
      { key: "endpoint", required: false, description: "Default https://robot-ws.your-server.de." },
      { key: "ca.crt", required: false, description: "The authorities to trust for the endpoint, in PEM." },
    ],
    example: {
      serverNumber: 1234567,
      ip: "203.0.113.10",
      image: { url: "/root/.oldroot/nfs/images/Ubuntu-2404-noble-amd64-base.tar.zst" },
      rootDevices: [{ wwn: "eui.0025388b01b5e3a1" }],
    },
    consistentListing: true,
    enrols: false,
    marksByName: true,
    hourlyLimits,
    lockoutMs,
    // A new SSH key is no new login, and must not lift the pause after a failed one.
    credentialOf: (secret) => JSON.stringify(accountOf(secret)),
    locate: ({ serverNumber }) => (serverNumber === undefined ? undefined : String(serverNumber)),
    identities: ({ serverNumber, ip }) => [
      { path: ["serverNumber"], value: `Robot server ${serverNumber}` },
      { path: ["ip"], value: `Robot address ${ip}` },
    ],
    canonical,
    check,
    preflight,
    diff,
    assess,
    nextMove,
    wipeScope,
    connect: (connection) => connect(connection, shell),
  };
}
