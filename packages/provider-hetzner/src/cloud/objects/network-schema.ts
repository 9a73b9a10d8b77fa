import {
  closed,
  contains,
  count,
  flag,
  type ObjectSpecs,
  overlaps,
  type Problem,
  parseCidr,
  type Span,
  text,
  textList,
} from "@hostwright/core";
import * as Type from "typebox";

export const standardZone = "eu-central";

export const networkSchema = closed(
  {
    zone: Type.Optional(text("The network zone of the servers' locations, such as us-east. Default eu-central.")),
    subnets: Type.Optional({
      ...textList("The ranges that servers and load balancers get addresses from. Default: the first /24 of `cidr`."),
      minItems: 1,
      maxItems: 49,
    }),
    vSwitch: Type.Optional(
      closed(
        {
          id: count("The vSwitch's id in Robot.", 1, 2 ** 31 - 1),
          cidr: text("The range of the dedicated servers' addresses. It lies inside the network's."),
          exposeRoutes: flag("Let the dedicated servers use the network's routes. Default false."),
        },
        "Connects dedicated servers to the network.",
      ),
    ),
  },
  "A Hetzner Cloud network.",
);

export type NetworkBlock = Type.Static<typeof networkSchema>;

/** It leaves the rest of the range for a vSwitch and for the cloud controller's routes to pods. */
export function standardSubnet(cidr: string): string {
  return cidr.replace(/\/\d+$/, "/24");
}

/** For a range that has been checked, or that Hetzner shows. */
export function spanOf(cidr: string): Span {
  const span = parseCidr(cidr);
  if (typeof span === "string") throw new TypeError(span);
  return span;
}

const privateRanges = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

function size({ first, last }: Span): bigint {
  return last - first + 1n;
}

function subnetProblem(cidr: string, whole: Span, earlier: readonly string[]): string | undefined {
  const span = parseCidr(cidr);
  if (typeof span === "string") return span;
  if (!contains(whole, span)) return `${cidr} is not inside the network's cidr`;
  if (size(span) < 4n) return "a subnet is a /30 or larger";
  const other = earlier.find((it) => overlaps(spanOf(it), span));
  return other && `${cidr} overlaps with the subnet ${other}`;
}

export function* networkProblems({ cidr, adopt }: ObjectSpecs["HostNetwork"], block: NetworkBlock): Iterable<Problem> {
  const whole = parseCidr(cidr);
  // Core reports a range that cannot be read.
  if (typeof whole === "string") return;
  if (size(whole) < 256n || !privateRanges.some((range) => contains(spanOf(range), whole))) {
    yield {
      path: ["cidr"],
      message: `a Hetzner Cloud network is a /24 or larger, inside ${privateRanges.join(" or ")}`,
    };
    return;
  }
  const { zone = standardZone, subnets, vSwitch } = block;
  const written = [
    ...(subnets ?? []).map((range, index) => ({ range, path: ["subnets", index] })),
    ...(vSwitch ? [{ range: vSwitch.cidr, path: ["vSwitch", "cidr"] }] : []),
  ];
  const sound = subnets || adopt ? [] : [standardSubnet(cidr)];
  for (const { range, path } of written) {
    const message = subnetProblem(range, whole, sound);
    if (message) yield { path: ["hetznerCloud", ...path], message };
    else sound.push(range);
  }
  if (vSwitch && zone !== standardZone) {
    yield { path: ["hetznerCloud", "vSwitch"], message: `only a network in ${standardZone} can have a vSwitch` };
  }
}
