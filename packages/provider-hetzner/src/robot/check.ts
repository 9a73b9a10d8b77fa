import { isIP } from "node:net";
import type { HostSpec, Problem } from "@hostwright/core";
import { fileNameOf, tarNameProblem } from "./image.ts";
import { installimageProblems } from "./install-rules.ts";
import { layoutProblems } from "./layout.ts";
import type { Image, RobotSpec } from "./schema.ts";

const noPowerControl = "powered: false cannot be kept, since Robot's listing does not tell whether a server is on";

interface Use {
  readonly installs: boolean;
  readonly common: HostSpec;
}

function* rawProblems(spec: Partial<RobotSpec>, image: Image, common: HostSpec): Iterable<Problem> {
  for (const field of ["partitions", "logicalVolumes", "raidLevel", "postInstall"] as const) {
    if (spec[field] !== undefined) yield { path: [field], message: "a raw image is written as it is" };
  }
  if (/\.(qcow2|iso|vmdk|zip|tar|tgz)(\.(gz|bz2|xz|zst))?$/.test(fileNameOf(image.url))) {
    yield { path: ["image", "url"], message: "give a raw disk image, plain or as .gz, .bz2, .xz or .zst" };
  }
  if (!common.node && spec.readyPort === undefined) {
    yield { path: ["image", "format"], message: "set readyPort or node, so that a raw image can show that it booted" };
  }
  if (common.addressPools?.length) {
    yield {
      path: ["image", "format"],
      message:
        "a raw image keeps no mark, so lost state would lose its address from addressPools; write the address in vars",
    };
  }
  if (image.seed === "ignition" && common.networkData) {
    yield { path: ["image", "seed"], message: "Ignition takes no networkData; put it in the user data" };
  }
}

function* imageProblems(spec: Partial<RobotSpec>, image: Image, { installs, common }: Use): Iterable<Problem> {
  if (image.format === "raw") return yield* rawProblems(spec, image, common);
  const message = tarNameProblem(image.url);
  if (message) yield { path: ["image", "url"], message };
  else if (installs) yield* installimageProblems(spec, image.url, common);
  if (image.seed) yield { path: ["image", "seed"], message: "this is for raw images" };
}

export function check(spec: Partial<RobotSpec>, use: Use): Problem[] {
  const problems = layoutProblems(spec);
  if (spec.ip !== undefined && !isIP(spec.ip))
    problems.push({ path: ["ip"], message: `"${spec.ip}" is not an IP address` });
  if (use.common.powered === false) problems.push({ path: [], message: noPowerControl });
  if (spec.image) problems.push(...imageProblems(spec, spec.image, use));
  else if (use.installs) problems.push({ path: [], message: "image is needed to install this host" });
  return problems;
}
