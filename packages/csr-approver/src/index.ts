export * from "./approver.ts";
export {
  type Circumstances,
  type Claims,
  clientSigner,
  defaultPolicy,
  type FactSource,
  type HostAddress,
  type HostFacts,
  type HostLookup,
  type HostSource,
  type NodeLookup,
  type NodeSource,
  type ParsedRequest,
  type Policy,
  type Provisioning,
  type SigningRequest,
  servingSigner,
} from "./facts.ts";
export * from "./kubelet-request.ts";
export * from "./kubernetes.ts";
export * from "./memory-facts.ts";
export { parseRequest } from "./pem.ts";
export * from "./request-source.ts";
export { decide, type Verdict } from "./verdict.ts";
