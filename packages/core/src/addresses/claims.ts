import { isIP, SocketAddress } from "node:net";
import type { Host } from "../resources.ts";

export interface AddressClaim {
  /** Its place in the Host's `addresses`. */
  readonly index: number;
  readonly written: string;
  /** The same for every spelling. */
  readonly address: string;
}

/** The addresses that a Host says are its own. */
export function addressClaimsOf({ spec }: Host): AddressClaim[] {
  return (spec.state === "Absent" ? [] : (spec.addresses ?? [])).flatMap((written, index) => {
    if (!isIP(written)) return [];
    const address = isIP(written) === 4 ? written : new SocketAddress({ address: written, family: "ipv6" }).address;
    return [{ index, written, address }];
  });
}

/** Private addresses repeat from one site to the next. */
export function mayShareNetwork({ spec: a }: Host, { spec: b }: Host): boolean {
  return a.node && b.node ? a.node.cluster === b.node.cluster : a.provider === b.provider;
}
