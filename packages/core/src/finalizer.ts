import { hasFinalizer, isRemoved, type Resource } from "./resources.ts";

/**
 * Whether the finalizer is to be added or removed, or undefined if it is as needed. Only an object whose removal may
 * destroy something needs it, and one that is being removed cannot get it any more.
 */
export function finalizerChange(resource: Resource, needed: boolean): boolean | undefined {
  return needed === hasFinalizer(resource) || (needed && isRemoved(resource)) ? undefined : needed;
}
